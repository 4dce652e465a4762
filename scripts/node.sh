# Sourced after common.sh: puts Node.js and the editor's tools on PATH, installing them on first use.
node_prefix=$("$root/scripts/conda-prefix" "$root/scripts/environments/node.yml")
export PATH=$root/web/node_modules/.bin:$node_prefix/bin:$PATH

(
  cd "$root/web"
  flock 9
  if ! cmp -s package-lock.json node_modules/.installed; then
    quietly npm ci
    cp package-lock.json node_modules/.installed
  fi
) 9< "$root/web/package.json"
