import type { Failure, Problem } from './types';

export const API_ROOT = '/api/v1';
const DEADLINE_MS = 120_000;

export class ApiError extends Error {
  constructor(
    /** 0 if there was no reply. */
    readonly status: number,
    readonly failure: Failure & { problems?: Problem[] },
    readonly reply: Record<string, unknown> = {},
  ) {
    super(failure.message);
  }
}

export type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== '');
  return given.length ? `${path}?${new URLSearchParams(given as string[][]).toString()}` : path;
}

export async function request<T>(method: string, path: string, body?: unknown): Promise<T> {
  const isFile = body instanceof Blob;
  const response = await fetch(API_ROOT + path, {
    method,
    headers: { 'X-Penstock': '1', 'Content-Type': isFile ? 'application/octet-stream' : 'application/json' },
    body: isFile ? body : method === 'GET' ? undefined : JSON.stringify(body ?? {}),
    signal: isFile ? undefined : AbortSignal.timeout(DEADLINE_MS),
  }).catch(() => {
    throw new ApiError(0, { message: 'The server does not answer' });
  });
  const reply = (await response.json().catch(() => undefined)) as { error?: Failure; problems?: Problem[] } | undefined;
  if (response.ok && reply) return reply as T;
  const failure = reply?.error ?? { message: `HTTP ${response.status} ${response.statusText}` };
  throw new ApiError(response.status, { problems: reply?.problems, ...failure }, reply);
}

export const get = <T>(path: string, query?: Query) => request<T>('GET', withQuery(path, query));
export const post = <T>(path: string, body?: unknown) => request<T>('POST', path, body);
export const put = <T>(path: string, body: unknown) => request<T>('PUT', path, body);
export const patch = <T>(path: string, body: unknown) => request<T>('PATCH', path, body);
export const remove = (path: string) => request('DELETE', path);
