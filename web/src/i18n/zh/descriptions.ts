export const descriptions = {};
