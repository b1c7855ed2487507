providerID:
  hetznerBareMetal: hrobot
