import '@mantine/core/styles.layer.css';
import '@mantine/notifications/styles.layer.css';
import './shell/theme.css';
import { createRoot } from 'react-dom/client';
import { loadLanguage, preferredLanguage } from './i18n';
import { App } from './shell/App';

void loadLanguage(preferredLanguage()).finally(() => createRoot(document.getElementById('root')!).render(<App />));
