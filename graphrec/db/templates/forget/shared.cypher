// The length of the published lists of similar places, if any, and whether there are vectors.
CALL () {
  MATCH {{poi}}-[link:{{similar}}]->()
  WHERE link.graphrec = 'similar'
  RETURN max(link.rank) AS length
}
RETURN length, EXISTS { MATCH {{poi}} WHERE {{vector}} IS NOT NULL }
