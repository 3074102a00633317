/**
 * Generates conversations. Prose and code come from the installed Python standard library, mixed with new
 * identifiers so that the vocabulary grows as a real one does.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Random } from "./random.ts";

interface Topic {
  path: string;
  code: string;
  sentences: string[];
}

export type Step =
  | { kind: "user" | "assistant" | "thinking"; text: string }
  | { kind: "image"; data: string }
  | { kind: "shell"; command: string; output: string }
  | { kind: "read"; path: string; output: string }
  | { kind: "edit"; path: string; before: string; after: string; file: string };

const SENTENCE = /[A-Z][a-z][A-Za-z0-9_,'() \n-]{30,240}[.?]/g;
const MIN_SENTENCES = 8;
const TOPICS_PER_SESSION = 4;
const INSTRUCTIONS_CHARS = 12_000;

function readTopics(): Topic[] {
  const python = Bun.spawnSync(["python3", "-c", "import sysconfig;print(sysconfig.get_path('stdlib'))"]);
  const library = python.stdout.toString().trim();
  return [...new Bun.Glob("**/*.py").scanSync(library)]
    .filter((path) => !/site-packages|encodings/.test(path))
    .sort()
    .map((path) => {
      const code = readFileSync(join(library, path), "utf8");
      return { path, code, sentences: (code.match(SENTENCE) ?? []).map((sentence) => sentence.replace(/\s+/g, " ")) };
    })
    .filter(({ sentences }) => sentences.length >= MIN_SENTENCES);
}

export class TextGenerator {
  private readonly topics = readTopics();
  private readonly words = [
    ...new Set(this.topics.flatMap(({ sentences }) => sentences.join(" ").match(/\b[a-z]{4,10}\b/g) ?? [])),
  ];
  /** A system prompt, the same in every session. */
  readonly instructions = this.topics[0]?.code.slice(0, INSTRUCTIONS_CHARS) ?? "";

  constructor(readonly random: Random) {}

  nextWord(): string {
    return this.random.pickItem(this.words);
  }

  private nextIdentifier(): string {
    return this.nextWord() + this.nextWord().replace(/^./, (letter) => letter.toUpperCase());
  }

  private nextProse(sessionTopics: Topic[], length: number): string {
    const { random } = this;
    let text = "";
    while (text.length < length) {
      text += `${random.pickItem(random.pickItem(random.nextBoolean(0.7) ? sessionTopics : this.topics).sentences)} `;
      if (!random.nextBoolean(0.15)) continue;
      text += `See \`${this.nextIdentifier()}\` in ${random.pickItem(sessionTopics).path}`;
      text += random.nextBoolean(0.2) ? ` at ${random.nextHex(7)}.\n` : ".\n";
    }
    return text.trim();
  }

  private nextCode({ code: nextCode }: Topic, length: number): string {
    const start = this.random.nextInt(Math.max(1, nextCode.length - length));
    return nextCode.slice(start, start + length).toWellFormed();
  }

  private nextCommand({ path, sentences }: Topic): string {
    return this.random.pickItem([
      `git log --oneline -- ${path}`,
      `pytest -x tests/${path} -k ${this.nextIdentifier()}`,
      `rg -n ${this.nextIdentifier()} src`,
      `git commit -am "${this.random.pickItem(sentences)}"`,
      `sed -n 1,${this.random.nextInt(400)}p ${path}`,
    ]);
  }

  private nextToolCall(topic: Topic): Step {
    const { random } = this;
    const { path } = topic;
    const tool = random.nextFloat();
    if (tool < 0.5) {
      const nextCommand = this.nextCommand(topic);
      const output = `${this.nextCode(topic, random.nextLogNormal(500, 1.5, 30_000))}\n${random.nextHex(12)}`;
      return { kind: "shell", command: nextCommand, output };
    }
    if (tool < 0.82)
      return { kind: "read", path, output: this.nextCode(topic, random.nextLogNormal(3000, 1.1, 90_000)) };
    const before = this.nextCode(topic, 300);
    const after = this.nextCode(topic, 450);
    return { kind: "edit", path, before, after, file: this.nextCode(topic, random.nextLogNormal(7000, 0.9, 90_000)) };
  }

  nextConversation(exchanges: number): Step[] {
    const { random } = this;
    const sessionTopics = Array.from({ length: TOPICS_PER_SESSION }, () => random.pickItem(this.topics));
    const steps: Step[] = [];
    const addMessage = (kind: "user" | "assistant" | "thinking", length: number): void =>
      void steps.push({ kind, text: this.nextProse(sessionTopics, length) });
    for (let exchange = 0; exchange < exchanges; exchange++) {
      addMessage("user", random.nextLogNormal(120, 1.1, 20_000));
      if (random.nextBoolean(0.02))
        steps.push({ kind: "image", data: random.nextBase64(random.nextLogNormal(250_000, 0.8, 4e6)) });
      for (let calls = random.nextLogNormal(5, 1, 80); calls > 0; calls--) {
        const topic = random.pickItem(sessionTopics);
        if (random.nextBoolean(0.35)) addMessage("thinking", random.nextLogNormal(300, 1, 8000));
        if (random.nextBoolean(0.45)) addMessage("assistant", random.nextLogNormal(110, 0.7, 2000));
        steps.push(this.nextToolCall(topic));
      }
      addMessage("assistant", random.nextLogNormal(900, 0.8, 12_000));
    }
    return steps;
  }
}
