# In an unpacked release, or a clone after ./autogen.sh:
#     spack repo add packaging/spack
#     spack dev-build pxrun@0.2.0
from spack.package import *


class Pxrun(AutotoolsPackage):
    """Starts the tasks of parallel programs, in place of Slurm's srun."""

    manual_download = True
    build_directory = "spack-build"

    license("MIT")

    version("0.2.0")

    variant("srun", default=False, description="Also answer to the name srun when loaded")

    # Slurm is the site's: pxrun only runs its commands, and links none of its libraries.
    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("pmix@4.2:")
    depends_on("hwloc@2.1:")
    depends_on("jansson@2.11:")
    depends_on("libsodium@1.0.14:")
    depends_on("libev")
    depends_on("libevent")

    def configure_args(self) -> "list[str]":
        return [f"--with-{name}={self.spec[name].prefix}" for name in ("pmix", "hwloc")]

    def setup_run_environment(self, env: "EnvironmentModifications") -> None:
        if self.spec.satisfies("+srun"):
            env.prepend_path("PATH", join_path(self.prefix.libexec, "pxrun", "as-srun"))
