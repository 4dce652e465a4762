import { Button, Group, PasswordInput, Stack, Text, TextInput, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { post } from '../api/client';
import { queryClient } from '../api/queries';
import { t } from '../i18n';
import { ErrorNote } from '../ui/ErrorNote';
import { useForm } from '../ui/useForm';
import logo from './logo.svg';
import { Preferences } from './Preferences';

export function Entrance({ needsSetup }: { needsSetup: boolean }) {
  const [, navigate] = useLocation();
  const form = useForm({ name: '', password: '' });
  const token = location.hash.slice(1);
  const enter = useMutation({
    mutationFn: () => (needsSetup ? post('/setup', { ...form.values, token }) : post('/login', form.values)),
    onSuccess() {
      if (location.pathname === '/setup') navigate('/', { replace: true });
      // What is cached may be another user's.
      return queryClient.resetQueries();
    },
  });
  return (
    <div className="entrance">
      <Stack w={380} align="center" pb={80}>
        <img src={logo} width={44} alt="" />
        <Title order={1} size={22}>
          {needsSetup ? t('Welcome to Penstock') : t('Log in to Penstock')}
        </Title>
        {needsSetup && (
          <Text c="dimmed" ta="center">
            {token
              ? t('Create the first administrator.')
              : t('There is no user yet. Open the link that the server printed when it started.')}
          </Text>
        )}
        {(!needsSetup || token) && (
          <form
            className="card"
            style={{ width: '100%' }}
            onSubmit={(event) => {
              event.preventDefault();
              enter.mutate();
            }}
          >
            <Stack p="xl">
              <TextInput label={t('User name')} autoComplete="username" autoFocus {...form.text('name')} />
              <PasswordInput
                label={t('Password')}
                description={needsSetup && t('At least 8 characters.')}
                autoComplete={needsSetup ? 'new-password' : 'current-password'}
                {...form.text('password')}
              />
              <ErrorNote error={enter.error} />
              <Button type="submit" loading={enter.isPending}>
                {needsSetup ? t('Create administrator') : t('Log in')}
              </Button>
            </Stack>
          </form>
        )}
        <Group gap={4}>
          <Preferences />
        </Group>
      </Stack>
    </div>
  );
}
