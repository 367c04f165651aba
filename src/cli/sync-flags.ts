import { type Command, InvalidArgumentError } from 'commander';

const DAY_SECONDS = 86_400;

export function defineSync(command: Command): void {
  command
    .argument('[run]', "a run's id, or the end of one (default: the newest run with a pull request)")
    .option('--watch', 'go on until the pull request is merged or closed')
    .option('--interval <seconds>', 'how long --watch waits between looks', seconds, 60)
    .option('--trust <commit>', "let the pull request's commits up to this one run, whoever wrote them", commit)
    .option('-y, --yes', 'have an agent resolve a conflict with the commits of others');
}

function seconds(text: string): number {
  if (Number(text) >= 1 && Number(text) <= DAY_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It must be a number from 1 to ${DAY_SECONDS}.`);
}

function commit(text: string): string {
  if (/^[0-9a-f]{12,64}$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError("It must be at least 12 characters of a commit's id.");
}
