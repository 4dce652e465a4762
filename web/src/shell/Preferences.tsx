import { Button, Menu, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { Languages, Moon, Sun } from 'lucide-react';
import { chooseLanguage, language, LANGUAGES, t, type Language } from '../i18n';
import { IconButton } from '../ui/buttons';

export function Preferences() {
  const { setColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  return (
    <>
      <Menu>
        <Menu.Target>
          <Button variant="subtle" color="gray" size="compact-sm" fw={450} leftSection={<Languages size={16} />}>
            {LANGUAGES[language()]}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(LANGUAGES).map(([code, name]) => (
            <Menu.Item key={code} lang={code} onClick={() => chooseLanguage(code as Language)}>
              {name}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <IconButton
        icon={isDark ? Sun : Moon}
        label={isDark ? t('Light theme') : t('Dark theme')}
        onClick={() => setColorScheme(isDark ? 'light' : 'dark')}
      />
    </>
  );
}
