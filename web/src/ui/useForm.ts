import { useState, type ChangeEvent } from 'react';

/** A form's values, and the props that bind an input to one of them. */
export function useForm<T extends object>(initial: T) {
  const [values, setValues] = useState(initial);
  const set = (changes: Partial<T>) => setValues((old) => ({ ...old, ...changes }));
  const setOne = (key: keyof T, value: unknown) => set({ [key]: value } as Partial<T>);
  return {
    values,
    set,
    text: (key: keyof T) => ({
      value: values[key] as string,
      onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => setOne(key, event.currentTarget.value),
    }),
    check: (key: keyof T) => ({
      checked: values[key] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) => setOne(key, event.currentTarget.checked),
    }),
    value: <K extends keyof T>(key: K) => ({ value: values[key], onChange: (value: unknown) => setOne(key, value) }),
  };
}
