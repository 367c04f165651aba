import { type Pipeline, pipelinesOf, type Stage } from './pipelines';
import { shellLine, type Token } from './syntax';

// A shell reports only the last command of a pipeline. `set -o pipefail` is no cure: dash lacks it, it fails a passing
// test that `| head` cuts off, and it turns `! test | grep FAIL` green. So pipelines are rewritten, in POSIX syntax.

/** These only make or filter text. They are no tests, and may fail on finding nothing, or never end. */
const TEXT_TOOLS = [
  /^(:|cat|echo|printf|seq|sleep|true|yes)( |$)/,
  /^(awk|base64|cut|fold|head|hexdump|nl|od|sed|sort|tail|tee|tr|uniq|wc|xxd)( |$)/,
  /^([efp]?grep|git grep|rg|xargs( -\S+)* ([ef]?grep|rg)|ls|which|find(?!.* -exec))( |$)/,
  /\b(logs|journalctl)\b.* (-f|--follow)( |$)/,
];
const SEARCH = /^([ef]?grep|rg)( |$)/;
/** Its author has already chosen how a line treats its pipes. */
const OWN_CHOICE = /PIPESTATUS|\+o pipefail/;
const EXCUSED = /\|\|\s*(true|:)[\s;]*[)}](\s*\d?>\S+)*$/;
/** When this follows a search, finding something may be the failure. */
const MAY_WANT_NO_MATCH = /^\s*&&((?!\|\|).)*\b(exit [1-9]|false)|^\s*[;\n][^;\n]*\$\?/;

// Each stage that counts writes its exit code to descriptor 9. Descriptor 8 holds the pipeline's own output.
const REPORTED = `( trap 'echo $? >&9' EXIT; ( `;
/** This reads on when the next stage has ended, so the test runs to its own end. The shell does not wait for it. */
const READ_TO_END = ' { { cat || cat >/dev/null; } <&7 2>/dev/null & } 7<&0 8>&- 9>&- |';
const WORST = 'worst=0; while IFS= read -r code; do [ "$code" -le "$worst" ] || worst=$code; done';
const ADVICE = '[muster] Each command of a pipe must pass. Write one that is meant to fail as (COMMAND || true).';

interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Returns a command line that does the same, except that a pipeline fails if a test anywhere in it fails. */
export function withStrictPipes(line: string): string {
  if (!line.includes('|') || OWN_CHOICE.test(line)) return line;
  const edits = pipelinesOf(line)
    .filter((pipeline) => !pipeline.negated)
    .flatMap((pipeline) => [
      ...(pipeline.condition ? [] : pipeline.stages.flatMap((stage) => innerShellEdits(line, stage))),
      ...(asksForText(line, pipeline) ? [] : pipelineEdits(line, pipeline)),
    ]);
  let strict = '';
  let at = 0;
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    strict += line.slice(at, start) + text;
    at = end;
  }
  return strict + line.slice(at);
}

function textOf(words: Token[]): string {
  return words.map(({ text }, index) => (index === 0 ? text.replace(/^(\/usr)?\/bin\//, '') : text)).join(' ');
}

function isSearch(stage: Stage | undefined): boolean {
  return stage?.simple === true && SEARCH.test(textOf(stage.commands[0] ?? []));
}

/** A line that branches on what a search finds must get the search's own answer. */
function asksForText(line: string, { stages, condition }: Pipeline): boolean {
  const last = stages.at(-1);
  return isSearch(last) && (condition || MAY_WANT_NO_MATCH.test(line.slice(last?.end)));
}

function pipelineEdits(line: string, { stages }: Pipeline): Edit[] {
  const isTest = ({ commands, start, end }: Stage): boolean =>
    !commands.every((words) => TEXT_TOOLS.some((tool) => tool.test(textOf(words)))) &&
    !EXCUSED.test(line.slice(start, end));
  if (!stages.slice(0, -1).some(isTest)) return [];
  const advice = isSearch(stages.at(-1)) ? `[ "$worst" = 0 ] || echo '${ADVICE}' >&2; ` : '';
  const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
  return stages.flatMap((stage, index) => {
    const [before, next] = [stages[index - 1], stages[index + 1]];
    const opening = before ? (isTest(before) ? `${READ_TO_END} ` : '') : '{ { ';
    const counts = !next || isTest(stage);
    const closing = next ? '' : ` >&8; } 9>&1 | ( ${WORST}; ${advice}exit "$worst" ); } 8>&1`;
    return [
      insert(stage.start, opening + (counts ? REPORTED : '( ')),
      insert(stage.end, ` ) 8>&- 9>&-${counts ? ' )' : ''}${closing}`),
    ];
  });
}

/** Rewrites the script of `sh -c SCRIPT`, unless the outer shell still has something to put into it. */
function innerShellEdits(line: string, { simple, commands: [words = []] }: Stage): Edit[] {
  const script = words.find(
    (_, index) => index > 1 && /(^|[ /])(ba|da)?sh( -\w+)* -[a-z]*c$/.test(textOf(words.slice(0, index))),
  );
  if (!simple || !script) return [];
  const { start, end } = script;
  const written = line.slice(start, end);
  const text = /^'[^']*'$/.test(written) ? written.slice(1, -1) : /[$`]/.test(written) ? '' : script.text;
  const strict = withStrictPipes(text);
  return strict === text ? [] : [{ start, end, text: shellLine([strict]) }];
}
