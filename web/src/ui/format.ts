import { language } from '../i18n';

export const NONE = '—';

export const count = (value: number): string => Math.round(value).toLocaleString(language());

export const compact = (value: number): string =>
  value.toLocaleString(language(), { notation: 'compact', maximumFractionDigits: 1 });

export const dateTime = (time: number | null): string =>
  time === null ? NONE : new Date(time).toLocaleString(language(), { dateStyle: 'medium', timeStyle: 'short' });

export const clock = (time: number): string => new Date(time).toLocaleTimeString(language(), { hour12: false });

const amount = (value: number, unit: string, digits = 0) =>
  value.toLocaleString(language(), { style: 'unit', unit, unitDisplay: 'narrow', maximumFractionDigits: digits });

export function duration(ms: number): string {
  if (ms < 1000) return amount(ms, 'millisecond');
  if (ms < 60_000) return amount(ms / 1000, 'second', 1);
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${amount(minutes, 'minute')} ${amount(Math.floor(ms / 1000) % 60, 'second')}`;
  return `${amount(Math.floor(minutes / 60), 'hour')} ${amount(minutes % 60, 'minute')}`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${+(bytes / 1024 ** power).toFixed(1)} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

export const matches = (text: string, search: string): boolean =>
  text.toLowerCase().includes(search.trim().toLowerCase());

/** `2027-01-02`, as a date input gives it, becomes `20270102`. */
export const toBizdate = (date: string): string => date.replaceAll('-', '');
