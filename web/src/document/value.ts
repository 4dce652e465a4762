// Every scalar stays text, as it does for the program, so `007` and `1.10` survive an edit.
// Maps are `Map`s, because an object would reorder a field named `2024`.
export type Value = string | null | Value[] | Options;
export type Options = Map<string, Value>;

export const isOptions = (value: unknown): value is Options => value instanceof Map;

export const textOf = (value: Value | undefined): string => (typeof value === 'string' ? value : '');

export const optionsOf = (value: Value | undefined): Options => (isOptions(value) ? value : new Map<string, Value>());

/** For options that take one value or a list of them. */
export function textsOf(value: Value | undefined): string[] {
  if (Array.isArray(value)) return value.map(textOf);
  return typeof value === 'string' ? [value] : [];
}

export const oneOrMore = (texts: string[]): Value | undefined => (texts.length > 1 ? texts : texts[0]);

export const pairsOf = (value: Value | undefined): [string, string][] =>
  [...optionsOf(value)].map(([key, item]) => [key, textOf(item)]);

/** A copy with one entry set, or removed if the value is undefined. */
export function withEntry(options: Options, key: string, value: Value | undefined): Options {
  const copy = new Map(options);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

/** Equal values, and only they, have equal fingerprints. */
export const fingerprint = (value: unknown): string =>
  JSON.stringify(value, (_, item: unknown) => (isOptions(item) ? { entries: [...item] } : item)) ?? '';
