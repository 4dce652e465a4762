import {
  Anchor,
  Group,
  NumberInput,
  PasswordInput,
  Select,
  SimpleGrid,
  Stack,
  Textarea,
  TextInput,
} from '@mantine/core';
import { useState, type ChangeEvent } from 'react';
import type { System } from '../api/catalog';
import type { Connection } from '../api/types';
import { t } from '../i18n';

const TLS_MODES = ['verify-full', 'verify-ca', 'require', 'prefer', 'disable'];

interface Props {
  system: System;
  connection: Connection;
  onChange: (connection: Connection) => void;
}

type TextKey = 'host' | 'database' | 'user' | 'url' | 'password' | 'ca' | 'cert' | 'cert_key';

export function ConnectionForm({ system, connection, onChange }: Props) {
  const [showsMore, setShowsMore] = useState(false);
  const bind = (key: TextKey) => ({
    value: connection[key] ?? '',
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange({ ...connection, [key]: event.currentTarget.value }),
  });
  function setOption(name: string, value: string | null) {
    const options = Object.entries({ ...connection.options, [name]: value ?? '' }).filter(([, text]) => text);
    onChange({ ...connection, options: Object.fromEntries(options) });
  }
  const secret = (label: string) => (
    <PasswordInput
      label={label}
      autoComplete="new-password"
      placeholder={connection.has_password && connection.password === undefined ? t('Stored; type to replace') : ''}
      {...bind('password')}
    />
  );
  const urlBox = (placeholder: string) => <TextInput label="URL" required placeholder={placeholder} {...bind('url')} />;

  if (system.kind === 'embedded') return null;
  if (system.kind === 'key') return secret(t('Secret key'));
  if (system.kind === 'embedding') {
    return (
      <Stack gap="sm">
        {urlBox('https://models.example.com/v1')}
        {secret(t('API key'))}
      </Stack>
    );
  }

  const isUrl = connection.url !== undefined;
  const link = (label: string, onClick: () => void) => (
    <Anchor component="button" type="button" size="xs" onClick={onClick}>
      {label}
    </Anchor>
  );
  const pem = { rows: 2, classNames: { input: 'mono' }, placeholder: '-----BEGIN …' };
  return (
    <Stack gap="sm">
      {isUrl ? (
        urlBox(`${system.system}://user@host:${system.default_port}/database`)
      ) : (
        <Group gap="sm" wrap="nowrap">
          <TextInput label={t('Host')} required flex={2} {...bind('host')} />
          <NumberInput
            label={t('Port')}
            w={96}
            hideControls
            allowDecimal={false}
            placeholder={String(system.default_port)}
            value={connection.port || ''}
            onChange={(port) => onChange({ ...connection, port: Number(port) || undefined })}
          />
          <TextInput label={t('Database')} flex={2} {...bind('database')} />
        </Group>
      )}
      <Group gap="sm" grow>
        {!isUrl && <TextInput label={t('User name')} autoComplete="off" {...bind('user')} />}
        {secret(t('Password'))}
      </Group>
      <Group justify="space-between">
        {link(showsMore ? t('Fewer options') : t('TLS and other options'), () => setShowsMore(!showsMore))}
        {link(isUrl ? t('Fill in the parts') : t('Paste a URL'), () =>
          onChange({ ...connection, url: isUrl ? undefined : '' }),
        )}
      </Group>
      {showsMore && (
        <SimpleGrid cols={2} spacing="sm">
          {(isUrl ? [] : system.options).map((name) => {
            const value = connection.options?.[name] ?? '';
            return name === 'sslmode' ? (
              <Select
                key={name}
                label={name}
                clearable
                placeholder={t('verify-full, but off on loopback')}
                data={TLS_MODES}
                value={value || null}
                onChange={(mode) => setOption(name, mode)}
              />
            ) : (
              <TextInput
                key={name}
                label={name}
                value={value}
                onChange={(event) => setOption(name, event.target.value)}
              />
            );
          })}
          <Textarea label={t('Certificates to trust')} {...pem} {...bind('ca')} />
          <Textarea label={t('Client certificate')} {...pem} {...bind('cert')} />
          <Textarea
            label={t('Client key')}
            {...pem}
            {...(connection.has_cert_key && { placeholder: t('Stored; type to replace') })}
            {...bind('cert_key')}
          />
        </SimpleGrid>
      )}
    </Stack>
  );
}

/** What the server takes: a pasted URL or the parts, and a secret only if one was typed. */
export function connectionBody({ url, host, port, database, user, options, ...rest }: Connection): Connection {
  const { password, ca, cert, cert_key } = rest;
  return { ...(url === undefined ? { host, port, database, user, options } : { url }), password, ca, cert, cert_key };
}
