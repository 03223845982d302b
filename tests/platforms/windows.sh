#!/bin/sh
# Make DIR/python, a Python 3.11 for 64-bit Windows that Wine runs. It needs wine, wine64 and micromamba.
set -eu
mkdir -p "$1"
cd "$1"
here=$PWD
micromamba create -q -y -r "$here/mamba" -p "$here/py" --platform win-64 -c conda-forge python=3.11
# A newer safetensors needs bcryptprimitives.dll, which Wine 8 lacks.
python3 -m pip install -q --no-compile --target py/Lib/site-packages --python-version 3.11 --only-binary :all: \
    --platform win_amd64 $PACKAGES colorama tzdata safetensors==0.4.3
WINEPREFIX=$here/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' wine winecfg -v win10
cat > python <<END
#!/bin/bash
set -o pipefail
export WINEPREFIX=$here/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b'
wine $here/py/python.exe "\$@" < /dev/null 2>&1 | cat  # under Wine 8, output cannot go straight to a file
END
chmod +x python
