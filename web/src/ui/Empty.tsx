import { Group, Stack, Text } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tile } from './Tile';

interface Props {
  icon: LucideIcon;
  title: string;
  text?: string;
  compact?: boolean;
  /** What to do about it. */
  children?: ReactNode;
}

export function Empty({ icon, title, text, compact, children }: Props) {
  return (
    <Stack align="center" gap={6} px="md" py={compact ? 24 : 64} ta="center">
      <Tile icon={icon} size={compact ? 34 : 48} />
      <Text fw={600} size={compact ? 'sm' : 'lg'} mt={4}>
        {title}
      </Text>
      {text && (
        <Text c="dimmed" size="sm" maw={440}>
          {text}
        </Text>
      )}
      {children && <Group mt="xs">{children}</Group>}
    </Stack>
  );
}
