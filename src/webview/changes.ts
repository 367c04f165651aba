import type { Change, PanelModel } from '../extension/panel/model';

/** What did not change stays the same object, so it is not drawn again. */
export function withChanges(model: PanelModel, changes: Change[]): PanelModel {
  const next: Record<string, unknown> = { ...model };
  for (const change of changes) {
    if ('items' in change) {
      const list = (model[change.key] as unknown[]).slice(0, change.length);
      for (const [index, item] of change.items) list[index] = item;
      next[change.key] = list;
    } else {
      next[change.key] = change.value;
    }
  }
  return next as unknown as PanelModel;
}
