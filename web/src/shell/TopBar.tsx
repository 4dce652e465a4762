import { Avatar, Badge, Button, Menu, SegmentedControl, Select } from '@mantine/core';
import { FolderKanban, KeyRound, LogOut } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { post } from '../api/client';
import type { Environment, Project } from '../api/types';
import { useChoice, useOptionalWorkspace, useUser } from '../api/workspace';
import { t, titleOf } from '../i18n';
import { environmentChoices } from '../ui/labels';
import { useAction } from '../ui/useAction';
import logo from './logo.svg';
import { Preferences } from './Preferences';

export function TopBar({ projects }: { projects: Project[] }) {
  const user = useUser();
  const workspace = useOptionalWorkspace();
  const [path, navigate] = useLocation();
  const logOut = useAction(async () => {
    await post('/logout');
    sessionStorage.clear();
    location.assign('/');
  });

  function chooseProject(id: string | null) {
    if (/\/\d+$/.test(path)) navigate('/batch');
    useChoice.setState({ projectId: Number(id) });
  }

  return (
    <header className="top-bar" data-production={workspace?.isDevProd && workspace.environment === 'prod'}>
      <Link href="/" className="brand" style={{ width: 194 }}>
        <img src={logo} width={28} alt="" />
        Penstock
      </Link>
      {workspace && (
        <Select
          aria-label={t('Project')}
          size="xs"
          w={200}
          leftSection={<FolderKanban size={14} />}
          data={projects.map(({ id, name }) => ({ value: String(id), label: name }))}
          value={String(workspace.project.id)}
          onChange={chooseProject}
        />
      )}
      {workspace?.isDevProd && (
        <SegmentedControl
          aria-label={t('Environment')}
          size="xs"
          data={environmentChoices()}
          value={workspace.environment}
          onChange={(environment: Environment) => useChoice.setState({ environment })}
        />
      )}
      {workspace && <Badge color="gray">{titleOf(workspace.project.role)}</Badge>}
      <span style={{ flex: 1 }} />
      <Preferences />
      <Menu>
        <Menu.Target>
          <Button
            variant="subtle"
            color="gray"
            px={6}
            leftSection={<Avatar size={24} name={user.name} color="water" />}
          >
            {user.name}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item component={Link} href="/account" leftSection={<KeyRound size={15} />}>
            {t('Password and API tokens')}
          </Menu.Item>
          <Menu.Item leftSection={<LogOut size={15} />} onClick={() => logOut.mutate()}>
            {t('Log out')}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </header>
  );
}
