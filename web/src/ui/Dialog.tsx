import { Button, Group, Modal, Stack, Text, type ModalProps } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useEffect, useState, type ReactNode } from 'react';
import { refreshStored } from '../api/queries';
import { t } from '../i18n';
import { openDialog, useDialog } from './dialogs';
import { ErrorNote } from './ErrorNote';
import { announce } from './useAction';

type DialogProps = Pick<ModalProps, 'size' | 'fullScreen' | 'children'> & { title: string };

export function Dialog(props: DialogProps) {
  const { close, isTop } = useDialog();
  const [opener] = useState(document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus(), [opener]);
  return (
    <Modal
      opened
      onClose={close}
      closeOnEscape={isTop}
      trapFocus={isTop}
      closeOnClickOutside={false}
      closeButtonProps={{ 'aria-label': t('Close') }}
      overlayProps={{ backgroundOpacity: 0.4 }}
      styles={{ title: { fontWeight: 600, fontSize: 16, overflowWrap: 'anywhere' } }}
      padding="lg"
      radius={10}
      yOffset="7vh"
      {...props}
    />
  );
}

interface FormProps extends DialogProps {
  action: string;
  /** The dialog closes if this succeeds, and shows the error if not. */
  onSubmit: () => unknown;
  /** A message for success. */
  done?: string;
  danger?: boolean;
  disabled?: boolean;
  /** More buttons, at the other end of the last row. */
  extra?: ReactNode;
}

export function FormDialog({ action, onSubmit, done, danger, disabled, extra, children, ...dialog }: FormProps) {
  const { close } = useDialog();
  const submit = useMutation({
    mutationFn: async () => await onSubmit(),
    onSuccess() {
      close();
      announce(done);
      void refreshStored();
    },
  });
  return (
    <Dialog {...dialog}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate();
        }}
      >
        <Stack gap="md">
          {children}
          <Stack className="dialog-buttons" gap="sm">
            <ErrorNote error={submit.error} />{' '}
            <Group gap="xs">
              {extra}
              <Button variant="default" ml="auto" onClick={close}>
                {t('Cancel')}
              </Button>
              <Button type="submit" color={danger ? 'red' : undefined} loading={submit.isPending} disabled={disabled}>
                {action}
              </Button>
            </Group>
          </Stack>
        </Stack>
      </form>
    </Dialog>
  );
}

/** Asks before something that cannot be undone. */
export function confirm({ text, ...props }: Omit<FormProps, 'children'> & { text: string }) {
  openDialog(
    <FormDialog danger {...props}>
      <Text size="sm">{text}</Text>
    </FormDialog>,
  );
}
