import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { ApiError } from '../api/client';
import { refreshStored } from '../api/queries';
import { ErrorNote } from './ErrorNote';

const ERROR_SHOWN_MS = 12_000;

export function announce(message: string | undefined) {
  if (message) notifications.show({ message, color: 'green', withBorder: true, autoClose: 3000 });
}

/** Stays until it is closed, since there is something to do. */
export function advise(text: string) {
  notifications.show({ message: <div className="prose">{text}</div>, withBorder: true, autoClose: false });
}

export function complain(error: Error) {
  const isLogout = error instanceof ApiError && error.status === 401;
  if (isLogout) return;
  notifications.show({
    message: <ErrorNote error={error} />,
    color: 'red',
    withBorder: true,
    autoClose: ERROR_SHOWN_MS,
  });
}

/** A change that one click makes, with its outcome as a notification. */
export function useAction<Input = void>(action: (input: Input) => Promise<unknown>, done?: string) {
  return useMutation({
    mutationFn: action,
    onError: complain,
    onSuccess() {
      announce(done);
      return refreshStored();
    },
  });
}
