// One memory and all that it is tied to
MATCH (m:Memory {id: $id})
RETURN m, [path = (m)--(:Memory|NamedEntity|Collection|Thread) | path][..60] AS around
