// Mark a load as unfinished. The first one also records the layout.
MERGE (layout:{{layout}} {id: 'graphrec'})
  ON CREATE SET layout.version = $version, layout.owned = $owned
MERGE (load:{{load}} {id: $id})
  ON CREATE SET load.digest = $digest, load.started = datetime()
