/** Edits decoded from tool arguments, patches and shell commands. */
import { expect, test } from "bun:test";
import { parseEditArguments } from "../../src/adapters/formats/edit-arguments.ts";
import { extractShellEdits } from "../../src/adapters/formats/heredocs.ts";
import { parseApplyPatch, parseUnifiedDiff } from "../../src/adapters/formats/patch.ts";

const buildEdit = (path, oldText, newText) => ({ path, oldText, newText });

test.each([
  ["a replacement", { old_string: "a", new_string: "b" }, [buildEdit("f", "a", "b")]],
  ["a deletion", { oldText: "a", newText: "" }, [buildEdit("f", "a", "")]],
  ["a whole-file write", { content: "b" }, [buildEdit("f", "", "b")]],
  [
    "a multi-edit",
    { edits: [{ old_str: "a", new_str: "b" }, 7, { old: "c", new: "d" }] },
    [buildEdit("f", "a", "b"), buildEdit("f", "c", "d")],
  ],
  ["arguments of the wrong type", { old_string: "a", new_string: 7 }, []],
])("parseEditArguments reads %s", (_, args, expected) => {
  expect(parseEditArguments("f", args)).toEqual(expected);
});

const PATCH = `*** Begin Patch
*** Add File: new.txt
+one
+two
*** Update File: old.ts
*** Move to: moved.ts
@@ function run
 keep
-a
+b

 tail
@@
-c
*** End of File
*** Delete File: unused.ts
*** End Patch`;
const PATCH_EDITS = [
  buildEdit("new.txt", "", "one\ntwo"),
  buildEdit("moved.ts", "keep\na\n\ntail", "keep\nb\n\ntail"),
  buildEdit("moved.ts", "c", ""),
];

test("parseApplyPatch returns one edit per hunk, with LF or CRLF line endings", () => {
  expect(parseApplyPatch(PATCH)).toEqual(PATCH_EDITS);
  expect(parseApplyPatch(PATCH.replaceAll("\n", "\r\n"))).toEqual(PATCH_EDITS);
});

test("parseUnifiedDiff reads several files, and a removed line that starts with dashes", () => {
  const diff = `diff --git a/q.sql b/q.sql
--- a/q.sql
+++ b/q.sql
@@ -1,2 +1,2 @@
--- comment
+select 2
 ;
\\ No newline at end of file
--- a/unused.txt\t2026-01-01
+++ /dev/null
@@ -1 +0,0 @@
-x
`;
  expect(parseUnifiedDiff(diff)).toEqual([
    buildEdit("q.sql", "-- comment\n;", "select 2\n;"),
    buildEdit("unused.txt", "x", ""),
  ]);
  expect(parseUnifiedDiff("@@ -1 +1 @@\n-a\n+b\n", "f")).toEqual([buildEdit("f", "a", "b")]);
});

test.each([
  ["cat > a.txt <<EOF", ["a.txt"]],
  ["cat <<'EOF' >> \"my dir/a.txt\"", ["my dir/a.txt"]],
  ["cat >a.txt<<EOF", ["a.txt"]],
  ["mkdir -p src && cd src && cat > a.txt << 'EOF' && ls > list.txt", ["src/a.txt"]],
  ["cd src\ncat > /tmp/a.txt <<EOF", ["/tmp/a.txt"]],
  ["sudo tee -a a.txt b.txt > /dev/null 2>&1 <<EOF", ["a.txt", "b.txt"]],
  ["cat <<EOF | tee a.txt", ["a.txt"]],
  ["cat <<EOF | sort > a.txt", []],
  ["python3 - > a.txt <<EOF", []],
  ["git commit -m \"$(cat <<'EOF'", []],
  ["cat > a.txt <<< EOF", []],
])("extractShellEdits on %j finds writes to %j", (commandLine, paths) => {
  expect(extractShellEdits(`${commandLine}\nbody\nEOF\n`)).toEqual(paths.map((path) => buildEdit(path, "", "body\n")));
});

test("a here-document's body is data, with escapes applied only if its delimiter is unquoted", () => {
  const script = "cat > a <<'END'\ncat > b <<EOF\n\\$x\nEOF\nEND\ncat > c <<-EOF\n\t\\$x\n\tEOF";
  expect(extractShellEdits(script)).toEqual([
    buildEdit("a", "", "cat > b <<EOF\n\\$x\nEOF\n"),
    buildEdit("c", "", "$x\n"),
  ]);
});

test("patches inside a shell command are parsed", () => {
  expect(extractShellEdits(`set -e; apply_patch <<'EOF'\n${PATCH}\nEOF`)).toEqual(PATCH_EDITS);
  expect(extractShellEdits(`apply_patch '${PATCH}'`)).toEqual(PATCH_EDITS);
  expect(extractShellEdits("git apply <<EOF\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\nEOF")).toEqual([
    buildEdit("f", "a", "b"),
  ]);
});
