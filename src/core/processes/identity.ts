/** A pid alone may have been given to another process since. With its start time it names one process for good. */
export interface ProcessId {
  pid: number;
  started: string;
}
