#!/bin/sh
# Installs hark for this user, on Linux or macOS.
#   HARK_INSTALL_DIR    where to put it (default ~/.local/bin)
#   HARK_VERSION        a version such as 0.2.0 (default: the latest)
#   HARK_DOWNLOAD_URL   a mirror: the directory that holds the archives and checksums.txt
set -eu

# The release command fills this in.
homepage=

exit_with_error() {
  echo "hark install: $1" >&2
  exit 1
}

has_command() { command -v "$1" >/dev/null 2>&1; }

detect_platform() {
  case $(uname -m) in
    x86_64 | amd64) architecture=x64 ;;
    aarch64 | arm64) architecture=arm64 ;;
    *) exit_with_error "there is no build for $(uname -m) processors" ;;
  esac
  case $(uname -s) in
    Linux) if ldd --version 2>&1 | grep -q musl; then echo "linux-$architecture-musl"; else echo "linux-$architecture"; fi ;;
    # Under Rosetta, uname calls Apple silicon x86_64.
    Darwin) if [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then echo darwin-arm64; else echo "darwin-$architecture"; fi ;;
    *) exit_with_error "this script is for Linux and macOS; on Windows, download hark-windows-x64.zip" ;;
  esac
}

get_download_url() {
  if [ -n "${HARK_DOWNLOAD_URL:-}" ]; then
    echo "${HARK_DOWNLOAD_URL%/}"
  elif [ -z "$homepage" ]; then
    exit_with_error "this copy names no repository: use the install.sh of a release, or set HARK_DOWNLOAD_URL"
  elif [ -n "${HARK_VERSION:-}" ]; then
    echo "$homepage/releases/download/v${HARK_VERSION#v}"
  else
    echo "$homepage/releases/latest/download"
  fi
}

download_file() {
  if has_command curl; then
    curl -fsSL -o "$2" "$1"
  elif has_command wget; then
    wget -q -O "$2" "$1"
  else
    exit_with_error "curl or wget is needed"
  fi || exit_with_error "could not download $1"
}

compute_sha256() {
  if has_command sha256sum; then
    sha256sum <"$1"
  elif has_command shasum; then
    shasum -a 256 <"$1"
  else
    exit_with_error "sha256sum or shasum is needed"
  fi
}

main() {
  archive=hark-$(detect_platform).tar.gz
  base_url=$(get_download_url)
  install_directory=${HARK_INSTALL_DIR:-$HOME/.local/bin}
  # Staged in the same directory, so that an old hark is replaced atomically.
  temp_directory=$(mkdir -p "$install_directory" && mktemp -d "$install_directory/.hark-install.XXXXXX") ||
    exit_with_error "cannot write to $install_directory; set HARK_INSTALL_DIR to another directory"
  trap 'rm -rf "$temp_directory"' EXIT
  trap 'exit 1' HUP INT TERM

  download_file "$base_url/checksums.txt" "$temp_directory/checksums.txt"
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$temp_directory/checksums.txt")
  [ -n "$expected" ] || exit_with_error "checksums.txt does not list $archive"
  download_file "$base_url/$archive" "$temp_directory/$archive"
  actual=$(compute_sha256 "$temp_directory/$archive")
  [ "${actual%% *}" = "$expected" ] || exit_with_error "$archive does not match its checksum; nothing was installed"

  tar -xozf "$temp_directory/$archive" -C "$temp_directory" hark
  version=$("$temp_directory/hark" --version) || exit_with_error "the binary does not start here (on Alpine: apk add libstdc++)"
  mv -f "$temp_directory/hark" "$install_directory/hark"
  echo "Installed $version as $install_directory/hark. Try: hark --demo migration"
  case :$PATH: in
    *:"$install_directory":*) ;;
    *) echo "That directory is not on your PATH. Add to your shell's profile: export PATH=\"$install_directory:\$PATH\"" ;;
  esac
}

# Nothing runs until this line, so a truncated download piped into sh does nothing.
main
