import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { queryClient, useStored } from '../api/queries';
import type { Session } from '../api/types';
import { UserContext } from '../api/workspace';
import { useLanguage } from '../i18n';
import { Boundary } from '../ui/Boundary';
import { Loaded } from '../ui/Loaded';
import { Entrance } from './Entrance';
import { Shell } from './Shell';
import { theme } from './theme';
import './shell.css';

export function App() {
  const language = useLanguage((state) => state.language);
  return (
    <MantineProvider theme={theme} defaultColorScheme="auto">
      <QueryClientProvider client={queryClient}>
        <Notifications position="top-right" mt={88} limit={3} containerWidth={360} />
        <Boundary key={language}>
          <Gate />
        </Boundary>
      </QueryClientProvider>
    </MantineProvider>
  );
}

function Gate() {
  return (
    <Loaded query={useStored<Session>('/session')}>
      {(session) =>
        session.user ? (
          <UserContext value={session.user}>
            <Shell />
          </UserContext>
        ) : (
          <Entrance needsSetup={session.needs_setup} />
        )
      }
    </Loaded>
  );
}
