"""Cooks one glTF file in one action, which Bazel can cache and run remotely."""

def _nanomesh_pack(ctx):
    pack = ctx.actions.declare_file(ctx.label.name + ".nmpack")
    args = ctx.actions.args()
    args.add("cook", ctx.file.src)
    args.add("-o", pack)
    args.add("--config", ctx.file.config)
    args.add_all("--animations", ctx.files.animations)
    args.add_all(ctx.attr.flags)

    # Bazel keeps the state. Its sandbox hides few files, so the cooker is told which it may read.
    args.add_all(["--no-state", "--quiet", "--only-files"])
    args.add_all(ctx.files.data)
    ctx.actions.run(
        executable = ctx.executable.cooker,
        arguments = [args],
        inputs = [ctx.file.src, ctx.file.config] + ctx.files.data + ctx.files.animations,
        outputs = [pack],
        mnemonic = "NanomeshCook",
        progress_message = "Cooking %{input}",
    )
    return [DefaultInfo(files = depset([pack]), runfiles = ctx.runfiles([pack]))]

nanomesh_pack = rule(
    implementation = _nanomesh_pack,
    attrs = {
        "src": attr.label(mandatory = True, allow_single_file = [".gltf", ".glb"]),
        "data": attr.label_list(allow_files = True, doc = "The buffers and images that it refers to."),
        "animations": attr.label_list(allow_files = [".gltf", ".glb"], doc = "Files of further clips."),
        "config": attr.label(default = "//:nanomesh.toml", allow_single_file = True),
        "flags": attr.string_list(doc = "Further flags of `nanomesh cook`."),
        "cooker": attr.label(
            default = "//:tools/nanomesh",
            allow_single_file = True,
            executable = True,
            cfg = "exec",
            doc = "The binary is an input, so a new one cooks everything again.",
        ),
    },
)
