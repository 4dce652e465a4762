import { createContext, use, useEffect } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { useStored } from './queries';
import type { Environment, List, Project, Source, User } from './types';

/** Who is working where. `can` only decides what is offered: the server checks again. */
export interface Workspace {
  user: User;
  project: Project;
  environment: Environment;
  isDevProd: boolean;
  /** The project's path in the API. */
  base: string;
  can: { edit: boolean; run: boolean; submit: boolean; publish: boolean; schedule: boolean; administer: boolean };
}

export const useChoice = create(
  persist<{ projectId?: number; environment: Environment }>(() => ({ environment: 'dev' }), {
    name: 'penstock.workspace',
  }),
);

export function workspaceOf(user: User, project: Project, chosen: Environment): Workspace {
  const isDevProd = project.mode === 'dev_prod';
  const environment = isDevProd ? chosen : 'prod';
  const administer = project.role === 'administrator';
  const develops = administer || project.role === 'developer';
  const operates = administer || project.role === 'operator';
  const runsInProduction = operates || (develops && !isDevProd);
  const edit = develops && (!isDevProd || environment === 'dev');
  const can = {
    edit,
    run: environment === 'dev' ? develops : runsInProduction,
    submit: edit && isDevProd,
    publish: operates && isDevProd,
    schedule: runsInProduction,
    administer,
  };
  return { user, project, environment, isDevProd, base: `/projects/${project.id}`, can };
}

export const UserContext = createContext<User | null>(null);
export const WorkspaceContext = createContext<Workspace | null>(null);

export const useUser = () => use(UserContext)!;
export const useWorkspace = () => use(WorkspaceContext)!;
export const useOptionalWorkspace = () => use(WorkspaceContext);

/** A link may lead into another project than the chosen one. Returns whether the top bar has followed. */
export function useProjectOf(projectId: number | undefined): boolean {
  useEffect(() => {
    if (projectId !== undefined) useChoice.setState({ projectId });
  }, [projectId]);
  return useWorkspace().project.id === projectId;
}

export const ALL = { limit: 1000 };
export const useProjects = () => useStored<List<Project>>('/projects', ALL);
export const useUsers = () => useStored<List<User>>('/users', ALL);
export const useSources = () => useStored<List<Source>>('/sources', undefined, { staleTime: 2000 });
