//! The light tree: its descent, its pieces, and the agreement of its two MIS sites.

use glam::{Affine3A, Quat, Vec2, Vec3};
use lampion_kernel::builtin::Buffer;
use lampion_kernel::geometry::{Hit, Ray};
use lampion_kernel::light::cluster::Receiver;
use lampion_kernel::light::learned::Correction;
use lampion_kernel::light::piece::PIECE_OF_QUAD;
use lampion_kernel::light::tree::{MAX_TICKETS, PIECE_LINK, Ticket, descend, route_probability};
use lampion_kernel::material::emission_factor;
use lampion_kernel::scene::{ADAPTIVE, Job, NONE, Scene, Wave};
use lampion_kernel::surface::Surface;
use lampion_kernel::traversal::trace;
use lampion_kernel::vector::{vec2, vec3};
use lampion_kernel::warp::uniform_triangle;
use lampion_scene::prepare::{ClusterLayout, LightTree, Prepared, from_kernel};
use lampion_scene::{Image, Material, Mesh, Texture, Wrap};

use crate::statistics::{ChiSquare, Rng};

/// Runs `body` on the tree of `model`, cut for light that travels `scale`. Correction 1 is uneven, at every level.
fn with_tree(model: &lampion_scene::Scene, scale: f32, body: impl FnOnce(&Scene)) {
    let prepared = Prepared::new(model, 4).unwrap();
    let tree = LightTree::new(&prepared, Vec3::ZERO, vec![scale], ClusterLayout::Records);
    let (mut job, mut features) = (Job { secondary_range: f32::MAX, ..Job::default() }, prepared.features(ADAPTIVE));
    tree.describe(&mut job, &mut features);
    let wave = Wave::default();
    let corrections =
        [[1.0; 16], std::array::from_fn(|child| 0.02 + child as f32)].map(|factors| Correction { factors });
    let links = [[0; 16], [1; 16]];
    let mut scene = prepared.view(&features, &job, &wave);
    tree.lend(&mut scene);
    (scene.corrections, scene.correction_links) = (Buffer(&corrections), Buffer(links.as_flattened()));
    body(&scene);
}

/// A floor under small lamps of every direction and colour, whose powers span a factor of `range`.
fn scattered_lamps(count: usize, range: f32) -> lampion_scene::Scene {
    let (mut model, mut rng) = (lampion_scene::Scene::default(), Rng(5));
    let floor = model.add_material(Material::dielectric(Vec3::splat(0.5), 0.3));
    model.add_quad(floor, Vec3::ZERO, 0.1 * Vec3::X, 0.1 * Vec3::Y);
    for _ in 0..count {
        let color = from_kernel(rng.direction()).abs() * range.powf(-rng.uniform());
        let lamp = model.add_material(Material { double_sided: rng.uniform() < 0.2, ..Material::emitter(color) });
        let [centre, u, v] = [0; 3].map(|_| from_kernel(rng.direction()));
        model.add_quad(lamp, centre * (1.0 + 3.0 * rng.uniform()), 0.05 * u, 0.05 * v);
    }
    model
}

fn floor(scene: &Scene) -> Surface {
    let direction = vec3(-0.6, 0.0, -0.8);
    Surface::new(scene, trace(scene, Ray::new(direction * -0.01, direction, 1.0), false).hit, direction)
}

fn pick(scene: &Scene, receiver: &Receiver, correction: u32, rng: &mut Rng) -> Ticket {
    let ticket =
        Ticket { value: rng.bits(), entropy: rng.bits(), link: scene.job.light_root, correction, probability: 1.0 };
    let mut tickets = [ticket; MAX_TICKETS];
    descend(scene, receiver, &mut tickets, 1);
    tickets[0]
}

/// The probability of each piece, as the site of BSDF hits finds it. No cell is black, so routes are in their order.
fn probabilities(scene: &Scene, receiver: &Receiver, correction: u32) -> Vec<f64> {
    scene.routes.0.iter().map(|&route| route_probability(scene, receiver, correction, route).into()).collect()
}

#[test]
fn tickets_follow_the_probabilities_of_the_routes() {
    assert_tickets_follow_routes(100.0, false);
    assert_tickets_follow_routes(1e12, true);
}

fn assert_tickets_follow_routes(range: f32, has_faint_lights: bool) {
    with_tree(&scattered_lamps(300, range), 100.0, |scene| {
        assert_eq!(scene.features.faint_lights != 0, has_faint_lights);
        let receiver = Receiver::new(floor(scene));
        let [plain, corrected] = [0, 1].map(|correction| probabilities(scene, &receiver, correction));
        let piece = |rng: &mut Rng| {
            let ticket = pick(scene, &receiver, 1, rng);
            let piece = (ticket.link - PIECE_LINK) as usize;
            assert!((f64::from(ticket.probability) / corrected[piece] - 1.0).abs() < 1e-6);
            Some(piece)
        };
        assert!(ChiSquare::discrete(piece, &corrected).passes());
        assert!(!ChiSquare::discrete(piece, &plain).passes());
    });
}

#[test]
fn no_light_is_out_of_reach_however_dim() {
    with_tree(&scattered_lamps(5000, 1e12), 100.0, |scene| {
        let probabilities = probabilities(scene, &Receiver::new(floor(scene)), 1);
        assert!(probabilities.iter().all(|&probability| probability > 0.0));
        assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    });
}

#[test]
fn what_is_left_of_a_ticket_is_uniform_in_its_high_and_low_bits() {
    with_tree(&scattered_lamps(600, 10.0), 100.0, |scene| {
        let receiver = Receiver::new(floor(scene));
        let bins = |value: u32| Some((value >> 28 << 4 | value & 15) as usize);
        assert!(ChiSquare::discrete(|rng| bins(pick(scene, &receiver, 0, rng).value), &[1.0 / 256.0; 256]).passes());
        assert!(
            !ChiSquare::discrete(|rng| bins(pick(scene, &receiver, 0, rng).value & !1), &[1.0 / 256.0; 256]).passes()
        );
    });
}

#[test]
fn a_ray_to_a_sampled_point_finds_its_piece_and_its_density() {
    let mut model = scattered_lamps(0, 1.0);
    let lamp = model.add_material(Material { double_sided: true, ..Material::emitter(Vec3::ONE) });
    let positions = [
        [0.3, 0.1, 1.0],
        [1.5, 0.2, 1.1],
        [1.3, 0.9, 1.2],
        [0.4, 0.7, 1.0],
        [0.2, -0.2, 1.0],
        [1.9, -0.3, 1.0],
        [1.8, -0.6, 1.3],
    ];
    let triangles = vec![[0, 1, 2], [0, 2, 3], [4, 5, 6]];
    let mesh = model.add_mesh(Mesh {
        positions: positions.map(Vec3::from).into(),
        triangles,
        material: lamp,
        ..Mesh::default()
    });
    model.add_instance(mesh, Affine3A::IDENTITY);
    model.add_instance(
        mesh,
        Affine3A::from_scale_rotation_translation(Vec3::new(-1.5, 1.0, 1.0), Quat::from_rotation_x(0.1), Vec3::ZERO),
    );
    with_tree(&model, 2.0, |scene| {
        assert!(scene.pieces.0.len() > 100 && scene.pieces.0.iter().any(|piece| piece.kind != PIECE_OF_QUAD));
        let (surface, mut rng) = (floor(scene), Rng(3));
        for (index, piece) in scene.pieces.0.iter().enumerate() {
            let sample = piece.sample(scene, surface, rng.square().mul_add(0.98, vec2(0.01, 0.01)));
            let crossing = trace(scene, Ray::new(surface.origin, sample.direction, f32::MAX), false);
            let (hit, instance) = (crossing.hit, scene.instances.at(crossing.hit.instance));
            let quad = scene.quads.at(hit.triangle / 2);
            let cell = scene
                .piece_grids
                .at(instance.first_emitter + quad.emitter + hit.triangle % 2)
                .locate(hit.triangle, hit.barycentric);
            assert_eq!(cell.route as usize, index);

            let triangle = quad.half(hit.triangle % 2 == 1);
            let [first, second] = [triangle.b, triangle.c].map(|corner| instance.to_world.vector(corner - triangle.a));
            let density = cell.concentration * crossing.distance.powi(2)
                / (0.5 * first.cross(second).dot(sample.direction).abs());
            assert!(
                (sample.density / density - 1.0).abs() < 1e-3,
                "piece {index}: {} against {density}",
                sample.density
            );
        }
    });
}

#[test]
fn only_cells_that_are_black_everywhere_are_dropped() {
    let mut rng = Rng(7);
    for (wrap, nearest, width) in
        [(Wrap::Repeat, false, 96), (Wrap::Mirror, false, 1100), (Wrap::Clamp, true, 64), (Wrap::Mirror, true, 77)]
    {
        let mut model = lampion_scene::Scene::default();
        let spot = |_, _| if rng.uniform() < 0.3 / width as f32 { [0, 0, 1, 255] } else { [0, 0, 0, 255] };
        let image = model.add_image(Image::from_fn(width, 64, spot));
        let transform = glam::Affine2::from_scale_angle_translation(Vec2::new(2.3, -1.7), 0.4, Vec2::new(-0.8, 0.6));
        let texture = Texture { wrap: [wrap; 2], nearest, transform, ..Texture::new(image) };
        let screen = model.add_material(Material { emission_texture: Some(texture), ..Material::emitter(Vec3::ONE) });
        model.add_quad(screen, Vec3::Z, Vec3::Y, Vec3::X);
        model.add_sphere(screen, 5.0 * Vec3::Z, 1.0, 3);
        with_tree(&model, 100.0, |scene| {
            assert!(scene.pieces.0.len() < scene.routes.0.len() / 2, "most cells are black");
            let mut lit = 0;
            for _ in 0..200_000 {
                let index = 1 + rng.bits() % (scene.quads.0.len() as u32 - 1);
                let quad = scene.quads.at(index);
                let half = u32::from(quad.c != quad.d) & rng.bits();
                let hit = Hit { triangle: 2 * index + half, instance: 0, barycentric: uniform_triangle(rng.square()) };
                if !emission_factor(scene, NONE, hit).is_zero() {
                    let cell = scene.piece_grids.at(quad.emitter + half).locate(hit.triangle, hit.barycentric);
                    assert!(!scene.routes.at(cell.route).is_dark(), "{wrap:?}: {hit:?}");
                    lit += 1;
                }
            }
            assert!(lit > 20, "{wrap:?}: only {lit} points were lit");
        });
    }
}
