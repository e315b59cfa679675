repo:
  namespace: pxrun
