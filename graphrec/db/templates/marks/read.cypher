// The layout version, if graphrec has loaded anything here, and the loads that have not finished.
RETURN
  COLLECT { MATCH (layout:{{layout}}) RETURN [layout.version, layout.owned] } AS layouts,
  COLLECT {
    MATCH (load:{{load}})
    RETURN [load.id, load.digest, toString(datetime.truncate('second', load.started))]
    ORDER BY load.started
  } AS loads
