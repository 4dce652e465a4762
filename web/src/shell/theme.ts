import { createTheme } from '@mantine/core';

const SANS = '"Inter Variable", system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif';

export const theme = createTheme({
  primaryColor: 'water',
  primaryShade: 7,
  colors: {
    water: [
      '#e8f7fa',
      '#d0eef4',
      '#a3dde8',
      '#72cadb',
      '#48b7cd',
      '#27a3bc',
      '#138ea4',
      '#0b7a8c',
      '#0a6675',
      '#0a5360',
    ],
    dark: [
      '#dde3ea',
      '#b7c0cb',
      '#8d98a6',
      '#66717f',
      '#333c47',
      '#29313b',
      '#1e252d',
      '#181e25',
      '#12171d',
      '#0d1116',
    ],
  },
  black: '#17212b',
  fontFamily: SANS,
  fontFamilyMonospace: 'ui-monospace, "SF Mono", "Cascadia Mono", Menlo, "DejaVu Sans Mono", monospace',
  fontSizes: { xs: '12px', sm: '13.5px', md: '14px', lg: '16px', xl: '20px' },
  headings: { fontFamily: SANS, fontWeight: '600' },
  defaultRadius: 6,
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 550 } },
    Button: { defaultProps: { fw: 550 } },
    InputWrapper: { styles: { label: { fontWeight: 550, marginBottom: 2 } } },
    SegmentedControl: { defaultProps: { withItemsBorders: false } },
    Tooltip: { defaultProps: { openDelay: 300, fz: 'xs', multiline: true, maw: 380 } },
    Menu: { defaultProps: { shadow: 'md', position: 'bottom-end' } },
    Select: {
      defaultProps: { allowDeselect: false, checkIconPosition: 'right', comboboxProps: { keepMounted: false } },
    },
  },
});
