// The driver finds the boxes of quads that a ray meets, and the kernel tests the quads.

@group(0) @binding(999) var quad_boxes: acceleration_structure;

fn query_natively(world_ray: Ray, first_will_do: bool) -> Crossing {
    // An emitter counts as a little nearer than it is, and the driver rounds in its own way.
    const SLACK = 1.0001;
    var nearest = crossing_miss(world_ray.reach);
    var limit = world_ray.reach * SLACK;
    var query: ray_query;
    rayQueryInitialize(&query, quad_boxes, RayDesc(0u, 0xffu, 0.0, limit, world_ray.origin, world_ray.direction));
    while rayQueryProceed(&query) {
        let candidate = rayQueryGetCandidateIntersection(&query);
        let instance = scene_instances_at(candidate.instance_custom_data);
        var ray = world_ray;
        if candidate.instance_custom_data != 0u {
            ray = instance_localize(instance, world_ray, candidate.instance_custom_data);
        }
        ray.reach = nearest.distance;
        let quad = instance.first_quad + candidate.primitive_index;
        let crossing = cross_quad(ray, shear_new(ray.direction), scene_quads_at(quad), quad);
        if crossing_precedes(crossing, nearest) {
            nearest = crossing;
            if first_will_do {
                rayQueryTerminate(&query);
                break;
            }
            // naga takes only a value that an earlier statement has computed.
            let nearer = min(limit, crossing.distance * SLACK);
            limit = nearer;
            rayQueryGenerateIntersection(&query, nearer);
        }
    }
    return nearest;
}
