// Lets `db.index.vector.queryNodes` find similar places.
CREATE VECTOR INDEX {{index}} IF NOT EXISTS
FOR {{poi}} ON {{vector}}
OPTIONS { indexConfig: { `vector.dimensions`: {{dimensions}}, `vector.similarity_function`: 'cosine' } }
