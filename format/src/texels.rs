//! Decoding of block-compressed textures on the CPU.
