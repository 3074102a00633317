/** The stylesheet of an HTML export. It uses system fonts only, since the file loads nothing. */
export const STYLESHEET = `
:root {
  color-scheme: light dark;
  --page: #fdfdfc; --text: #1f2328; --muted: #636c76; --border: #dfe2e6; --code: #f3f4f6; --accent: #0b63ce;
  --prompt: #eaf2fd; --added: #1a7f37; --added-line: #dff7e5; --removed: #c62231; --removed-line: #fde8e8;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171c; --text: #dfe4ea; --muted: #949eaa; --border: #2e343d; --code: #1d222a; --accent: #6cb0ff;
    --prompt: #1a2739; --added: #56c36f; --added-line: #15301f; --removed: #ff8484; --removed-line: #3b1c20;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 52rem; margin: 0 auto; padding: 2.5rem 1rem 5rem; background: var(--page); color: var(--text);
  font: 16px/1.6 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
}
body > header { margin-bottom: 2rem; padding: 0 .75rem; border-bottom: 1px solid var(--border); }
body > header h1 { margin: 0; font-size: clamp(1.25rem, 4vw, 1.7rem); line-height: 1.25; }
body > header p { margin: .6rem 0 1.2rem; color: var(--muted); font-size: .875rem; }
a[href] { color: var(--accent); }
code, pre { font-family: var(--mono); }
code { padding: .1em .3em; border-radius: 4px; background: var(--code); font-size: .86em; }
pre { margin: .75rem 0; padding: .75rem 1rem; border-radius: 6px; background: var(--code); overflow: auto; font-size: .8125rem; line-height: 1.5; tab-size: 4; }
pre code, summary code { padding: 0; background: none; font-size: inherit; }
p { margin: .6rem 0; white-space: pre-line; }
ul, ol { margin: .6rem 0; padding-left: 1.5rem; }
.task-list-item { list-style: none; }
.task-list-item-checkbox { margin: 0 .5rem 0 -1.3rem; }
blockquote { margin: .75rem 0; padding-left: 1rem; border-left: 3px solid var(--border); color: var(--muted); }
hr { border: 0; border-top: 1px solid var(--border); }
table { display: block; margin: .75rem 0; overflow-x: auto; border-collapse: collapse; font-size: .9rem; overflow-wrap: normal; }
th, td { padding: .35rem .75rem; border: 1px solid var(--border); }
th:not([align]) { text-align: left; }
main :is(h1, h2, h3, h4, h5, h6) { margin: 1.3rem 0 .4rem; font-size: 1rem; line-height: 1.3; }
main h1 { font-size: 1.3rem; }
main h2 { font-size: 1.13rem; }

[id] { scroll-margin-top: 2rem; }
article { margin: 1.25rem 0 .75rem; padding: 0 .75rem; border-radius: 8px; }
article > header { display: flex; gap: .6rem; align-items: baseline; color: var(--muted); font-size: .8125rem; }
article > header b { color: var(--text); }
.continued { margin-top: .75rem; }
.continued > header { float: right; margin: .2rem 0 0 .75rem; }
.user { margin: 2.25rem 0 1.25rem; padding: .7rem .75rem .25rem; background: var(--prompt); }
.user > header b { color: var(--accent); }
.user p { white-space: pre-wrap; }
.summary { padding-top: .7rem; border: 1px dashed var(--border); }
a.turn { margin-left: auto; color: var(--muted); font-size: .75rem; text-decoration: none; }
a.turn:hover { color: var(--accent); }
:target, summary:has(:target) { outline: 2px solid var(--accent); outline-offset: 2px; }

details { border-radius: 6px; font-size: .8125rem; }
details[open] { margin: .4rem 0; box-shadow: 0 0 0 1px var(--border); }
summary { display: flex; gap: .55rem; align-items: baseline; padding: .2rem .75rem; border-radius: 6px; color: var(--muted); cursor: pointer; white-space: nowrap; }
summary:hover { background: var(--code); }
summary::-webkit-details-marker { display: none; }
summary::before { content: "▸"; }
details[open] > summary::before { content: "▾"; }
summary i { position: absolute; }
summary b { max-width: 50%; flex: none; font-weight: 600; }
summary b, summary code { overflow: hidden; text-overflow: ellipsis; }
details > div { padding: 0 .75rem .25rem; color: var(--muted); font-size: .9rem; }
details > pre { max-height: 36rem; margin: 0; border-top: 1px solid var(--border); border-radius: 0; }
pre.sh { white-space: pre-wrap; }
pre.diff { display: grid; grid-template-columns: minmax(max-content, 1fr); padding: .5rem 0; }
.diff > * { padding: 0 1rem; text-decoration: none; }
.diff ins { background: var(--added-line); }
.diff del { background: var(--removed-line); }
.diff b { color: var(--muted); }
.added { color: var(--added); }
.removed { color: var(--removed); }
@media (max-width: 30rem) { body { padding: 1.25rem .4rem 3rem; font-size: 15px; } }
`;
