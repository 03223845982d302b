#!/bin/sh
# Make DIR/python, a Python 3.11 for 64-bit Arm that qemu runs. It needs Debian 12, and installs nothing outside DIR.
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
cd "$1"
here=$PWD
: > apt/status
apt="apt-get -qq -o Dir::State=$here/apt -o Dir::State::status=$here/apt/status -o Dir::Cache=$here/apt"
apt="$apt -o APT::Sandbox::User=$(id -un)"
$apt -o APT::Architectures::=arm64 -o APT::Architectures::=amd64 update
$apt download qemu-user-static
$apt -o APT::Architecture=arm64 -o APT::Architectures=arm64 install -y --download-only --no-install-recommends \
    python3.11 libstdc++6
dpkg -x qemu-user-static_*.deb qemu
for package in apt/archives/*.deb; do dpkg -x "$package" root; done
python3 -m pip install -q --target root/usr/lib/python3/dist-packages --python-version 3.11 --only-binary :all: \
    --platform manylinux2014_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 $PACKAGES safetensors
cat > python <<END
#!/bin/sh
PYTHONHOME=$here/root/usr exec $here/qemu/usr/bin/qemu-aarch64-static -cpu neoverse-n1 -L $here/root \\
    -0 $here/python $here/root/usr/bin/python3.11 "\$@"
END
chmod +x python
