import { isDeepStrictEqual } from 'node:util';
import type { Change, PanelModel } from './model';

export function changesBetween(before: PanelModel, after: PanelModel): Change[] {
  return (Object.keys(after) as (keyof PanelModel)[]).flatMap((key): Change[] => {
    const [old, value] = [before[key], after[key]];
    if (!Array.isArray(old) || !Array.isArray(value)) return isDeepStrictEqual(old, value) ? [] : [{ key, value }];
    const items = [...value.entries()].filter(([index, item]) => !isDeepStrictEqual(old[index], item));
    return items.length > 0 || old.length !== value.length ? [{ key, length: value.length, items }] : [];
  });
}
