#!/usr/bin/env bash
# Builds release archives, and their checksums, in place of those in dist/. It needs Go, tar, zip and shasum.
#   scripts/release.sh [OS/ARCH...]    such as: scripts/release.sh linux/amd64 windows/arm64
set -euo pipefail
cd "$(dirname "$0")/.."

supported=({linux,darwin,windows}/{amd64,arm64})
(($#)) || set -- "${supported[@]}"
for target; do
  printf '%s\n' "${supported[@]}" | grep -Fx -- "$target" >/dev/null ||
    { echo "$target is not one of: ${supported[*]}" >&2; exit 2; }
done

version="$(sed -n 's/^const Version = "\(.*\)"$/\1/p' internal/api/call.go)"
[[ -n "$version" ]] || { echo "internal/api/call.go names no version." >&2; exit 1; }

stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/dist"

# The licences of the modules in a binary must travel with it.
copy_licences() {
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/playerkeep | sort -u |
    while read -r module source; do
      mkdir -p "$1/$module"
      find "$source" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
        -exec install -m 644 {} "$1/$module" \;
    done
}

for target; do
  export CGO_ENABLED=0 GOOS="${target%/*}" GOARCH="${target#*/}"
  name="playerkeep_${version}_${GOOS}_${GOARCH}"
  echo "Building $name"
  go build -trimpath -ldflags=-s -o "$stage/$name/" ./cmd/playerkeep
  cp -R README.md CHANGELOG.md LICENSE docs deploy "$stage/$name"
  # A Roblox game needs this SDK, and may have neither Go nor a clone.
  mkdir -p "$stage/$name/sdk/luau"
  cp -R sdk/luau/{src,default.project.json,wally.toml} "$stage/$name/sdk/luau"
  cp sdk/vectors.json "$stage/$name/sdk"
  copy_licences "$stage/$name/licences"
  if [[ "$GOOS" == windows ]]; then
    (cd "$stage" && zip -qrX "dist/$name.zip" "$name")
  else
    tar -czf "$stage/dist/$name.tar.gz" -C "$stage" "$name"
  fi
done

(cd "$stage/dist" && shasum -a 256 playerkeep_* >SHA256SUMS)
mkdir -p dist
rm -f dist/playerkeep_*.tar.gz dist/playerkeep_*.zip
mv "$stage"/dist/* dist
cat dist/SHA256SUMS
