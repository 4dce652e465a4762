import { create } from 'zustand';
import type { messages } from './zh/messages';

export type Language = 'en' | 'zh-CN';
/** The English text is the key, so the compiler refuses a message that has no translation. */
export type Message = keyof typeof messages;

export const LANGUAGES: Record<Language, string> = { en: 'English', 'zh-CN': '简体中文' };
const STORAGE_KEY = 'penstock.language';

export const useLanguage = create<{ language: Language; words: Map<string, string> }>(() => ({
  language: 'en',
  words: new Map(),
}));

export const language = (): Language => useLanguage.getState().language;

export function preferredLanguage(): Language {
  return (localStorage.getItem(STORAGE_KEY) ?? navigator.language).startsWith('zh') ? 'zh-CN' : 'en';
}

export async function loadLanguage(language: Language) {
  const words = language === 'en' ? new Map<string, string>() : (await import('./zh')).words;
  document.documentElement.lang = language;
  useLanguage.setState({ language, words });
}

export function chooseLanguage(language: Language) {
  localStorage.setItem(STORAGE_KEY, language);
  void loadLanguage(language);
}

/** For text that the server declares. What is newer than the translation stays English. */
export const declared = (text: string): string => useLanguage.getState().words.get(text) ?? text;

export function t(message: Message, values: Record<string, string | number> = {}): string {
  return declared(message).replace(/\{(\w+)\}/g, (whole, name: string) => {
    const value = values[name] ?? whole;
    return typeof value === 'number' ? value.toLocaleString(language()) : value;
  });
}

/** `split_key` becomes `Split key`. */
export function titleOf(name: string): string {
  const words = name
    .replace(/[_.]/g, ' ')
    .replace(/\b(aes|api|csv|ddl|gcm|id|jsonl|sm4|sql|url)\b/g, (word) => word.toUpperCase());
  return declared(words.charAt(0).toUpperCase() + words.slice(1));
}
