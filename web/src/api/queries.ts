import { MutationCache, QueryCache, QueryClient, useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { ApiError, get, post, withQuery, type Query } from './client';

// `stored` is what the server keeps, and is read again after every change.
// `live` is what a data source said, which costs a connection and is kept for a while.
const LIVE_MS = 30_000;

function noticeLogout(error: Error) {
  if (error instanceof ApiError && error.status === 401) {
    void queryClient.invalidateQueries({ queryKey: ['stored', '/session'] });
  }
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeLogout }),
  mutationCache: new MutationCache({ onError: noticeLogout }),
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export const refreshStored = () =>
  queryClient.invalidateQueries({
    predicate: ({ queryKey, state }) => queryKey[0] === 'stored' || state.status === 'error',
  });

export const refreshLive = () => queryClient.invalidateQueries({ queryKey: ['live'] });

type Settings<T> = Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'>;

export function useStored<T>(path: string, query?: Query, settings?: Settings<T>) {
  return useQuery<T>({ queryKey: ['stored', withQuery(path, query)], queryFn: () => get<T>(path, query), ...settings });
}

/** A GET, or with a body a POST that changes nothing. */
export function useLive<T>(path: string, body: object | undefined, settings?: Settings<T>) {
  return useQuery<T>({
    queryKey: ['live', path, body],
    queryFn: () => (body ? post<T>(path, body) : get<T>(path)),
    staleTime: LIVE_MS,
    gcTime: LIVE_MS,
    ...settings,
  });
}
