import { ActionIcon, Button, Menu, Tooltip, type ActionIconProps, type ButtonProps } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy, Ellipsis, type LucideIcon } from 'lucide-react';
import type { MouseEventHandler } from 'react';
import { t } from '../i18n';

interface Action {
  icon: LucideIcon;
  label: string;
  onClick: MouseEventHandler;
}

export function IconButton({ icon: Icon, label, keys, ...rest }: Action & ActionIconProps & { keys?: string }) {
  return (
    <Tooltip label={keys ? `${label} (${keys})` : label}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} bg={rest.disabled ? 'none' : undefined} {...rest}>
        <Icon size={rest.size === 'sm' ? 14 : 16} />
      </ActionIcon>
    </Tooltip>
  );
}

/** For long lists, where a tooltip for each row would slow scrolling. */
export function RowButton({ icon: Icon, label, onClick }: Action) {
  return (
    <ActionIcon variant="subtle" color="gray" size="sm" aria-label={label} title={label} onClick={onClick}>
      <Icon size={14} />
    </ActionIcon>
  );
}

export function ToolButton({ icon: Icon, label, ...rest }: Action & ButtonProps) {
  return (
    <Button variant="default" size="xs" leftSection={<Icon size={14} />} {...rest}>
      {label}
    </Button>
  );
}

export const PageButton = (props: Action & ButtonProps) => <ToolButton variant="filled" size="sm" {...props} />;

export function CopyIcon({ value, label }: { value: string; label: string }) {
  const { copy, copied, error } = useClipboard();
  const state = error ? t('The browser allows copying only over HTTPS') : copied ? t('Copied') : label;
  return <IconButton icon={copied ? Check : Copy} label={state} disabled={!value} onClick={() => copy(value)} />;
}

export type MenuAction = false | (Action & { danger?: boolean });

export function MoreMenu({ label = t('More'), actions }: { label?: string; actions: MenuAction[] }) {
  const offered = actions.filter((action) => action !== false);
  if (offered.length === 0) return null;
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={label}>
          <Ellipsis size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown miw={160}>
        {offered.map(({ icon: Icon, label, onClick, danger }) => (
          <Menu.Item key={label} leftSection={<Icon size={15} />} color={danger ? 'red' : undefined} onClick={onClick}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
