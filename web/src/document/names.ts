const MAX_LENGTH = 64;
const SUFFIX_ROOM = 6;

export const isStepName = (name: string): boolean =>
  /^[\p{Script=Han}A-Za-z0-9_]+$/u.test(name) && [...name].length <= MAX_LENGTH;

/** `MySQL output` becomes `MySQL_output_1`, or the first such name that is free. */
export function numberedName(words: string, taken: Set<string>): string {
  const letters = words.replace(/_\d+$/, '').replace(/[^\p{Script=Han}A-Za-z0-9]+/gu, '_');
  const stem = [...letters].slice(0, MAX_LENGTH - SUFFIX_ROOM).join('');
  let number = 1;
  while (taken.has(`${stem}_${number}`)) number++;
  return `${stem}_${number}`;
}
