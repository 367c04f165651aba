/** This allows for a batch of parallel calls and a few retries before an agent that will not reply is ended. */
const MOST_REFUSALS = 20;

export class ToolBudget {
  private readonly size: number;
  private calls = 0;

  constructor(size = Number.POSITIVE_INFINITY) {
    this.size = size;
  }

  /** Counts a tool call, and returns the reason to refuse it if it is past the budget. */
  spend(): string | undefined {
    if (++this.calls <= this.size) return undefined;
    return `You have used all ${this.size} tool calls. Call no more tools: give your reply now, and say what is unfinished.`;
  }

  /** Returns the reason to end the call once the agent has ignored too many refusals. */
  get ignored(): string | undefined {
    if (this.calls < this.size + MOST_REFUSALS) return undefined;
    return `The agent kept calling tools past its budget of ${this.size}.`;
  }
}
