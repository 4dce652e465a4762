import { Group, Stack, Text, TextInput, Title, type TextInputProps } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

function Heading({ title, description, actions, order }: Omit<Props, 'children'> & { order: 1 | 2 }) {
  return (
    <Group justify="space-between" align="end" wrap="nowrap">
      <div className="prose">
        <Title order={order} size={order === 1 ? 21 : 15}>
          {title}
        </Title>
        <Text component="div" c="dimmed" size="sm" mt={2}>
          {description}
        </Text>
      </div>
      <Group gap="xs" wrap="nowrap" flex="none">
        {actions}
      </Group>
    </Group>
  );
}

export function Page({ children, ...heading }: Props) {
  useDocumentTitle(`${heading.title} · Penstock`);
  return (
    <Stack maw={1240} mx="auto" px={32} py={28} gap="md">
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Section({ children, ...heading }: Props) {
  return (
    <Stack component="section" gap="xs" mt="sm">
      <Heading order={2} {...heading} />
      {children}
    </Stack>
  );
}

type SearchProps = Omit<TextInputProps, 'onChange'> & { placeholder: string; onChange: (text: string) => void };

export function SearchBox({ onChange, ...rest }: SearchProps) {
  return (
    <TextInput
      type="search"
      aria-label={rest.placeholder}
      leftSection={<Search size={14} />}
      onChange={(event) => onChange(event.currentTarget.value)}
      {...rest}
    />
  );
}
