use std::collections::HashSet;

use super::{cases, ids, load, plan, planned};
use crate::case::{Case, to_plan};
use crate::expand::{Cases, Selection, Shard};
use crate::plan::value::{Coords, Destination, SamplerSource};
use crate::reference::{Addressing, Format};

/// Between them, these have every kind of value on every axis.
const SWEEPS: &[&str] = &[
    "image='all'; sampler='all'; filter='all'; addressing=['none', 'repeat']; coords='all'",
    "op='all'; image=['1d', '2d_array']; mem_flags=['none', 'write_only', 'use_host_ptr|read_write']",
    "op=['read', 'write', 'query']; access='all'; local_size=['driver', '16', '2x3x4']",
    "type='half_float'; builtin='all'; jitter='all'; images=[1, 3]; build_options=['', '-D X=1.5']",
    "mips=['full', 3]; level=['last', 1]; lod=['gradient', -1.5, 1e-7]; mip_filter='all'",
    "mips='random'; lod_clamp=['random', {min=0.5}, {min=1, max=[1, 2.5]}]",
    "op='fill'; image=['1d', '3d']; size=['all', 7, '7x3', {width=['max', 'max-1'], depth=2}]",
    "op='map'; pitch=['all', {row=[0, 3], slice=1}]; region=['whole', {origin=[1, 2], size=[3, 4]}]",
    "op='transfer'; data='all'; profile='all'; blocking='all'",
    "op='copy'; to=['buffer', {image=['2d', '3d'], size=['max', '9x9'], origin=[[1, 2], [0, 0, 0]]}]",
    "op='convert'; type='unorm_int8'; to={order=['r', 'rgba'], type=['float', 'signed_int8']}",
    "op='create'; size='max+1x1'; expect_error=['invalid_image_size', -1001]; repeat=3; timeout=0.5",
    "order='rg'; size=2; texels=[1e-40, -0.0, inf, 1e30]; at=[[0.1, -7]]; expect=[0.1, 0, 0, 1]",
    "op='write'; colors=[[1, 2, 3, 4]]; vars={a=[[1, 2.0, 'x']], b={c=true, d=[[]]}}; requires='cl_khr_fp16'",
    "pedantic=true; tolerance={linear_weight_bits=6, nearest_texels=0.25, half_rounding='rtz'}",
];

#[test]
fn an_id_has_each_axis_that_differs_from_its_first_value_set_or_implied() {
    for (keys, id) in [
        ("", "read.2d.rgba.float"),
        ("op='write'", "write.2d.rgba.float"),
        (
            "addressing='repeat'; filter='linear'; size='max'",
            "read.2d.rgba.float.size=max.filter=linear.addressing=repeat.coords=normalized",
        ),
        ("image='1d_buffer'", "read.1d_buffer.rgba.float.sampler=none.coords=int.jitter=false"),
        ("at=[0, 0]", "read.2d.rgba.float.jitter=false"),
        ("mips=2; lod=-1.5", "read.2d.rgba.float.mips=2.coords=normalized.lod=m1p5"),
        ("size={width='max+1'}; expect_error='invalid_value'", "read.2d.rgba.float.size=maxp1x1"),
        ("pitch={slice=1, row=3}", "read.2d.rgba.float.pitch=row3-slice1"),
        (
            "mem_flags='copy_host_ptr | alloc_host_ptr'",
            "read.2d.rgba.float.mem_flags=alloc_host_ptr-copy_host_ptr",
        ),
        ("build_options='-cl-opt-disable'", "read.2d.rgba.float.build_options=-cl-opt-disable"),
        (
            "op='convert'; to={order='rgba', type='half_float'}",
            "convert.2d.rgba.float.to_type=half_float",
        ),
        ("op='copy'; to='buffer'", "copy.2d.rgba.float.to=buffer"),
        ("op='formats'; size='max'; mips='all'", "formats.2d.rgba.float"),
    ] {
        assert_eq!(ids(keys), [id], "{keys}");
    }
}

#[test]
fn every_spelling_of_a_value_gives_the_same_case() {
    for spellings in [
        &["size='7x3'", "size=' 7 X 3 '", "size='7×3'", "size={height=3, width=7.0}", "Size='7x3'"]
            [..],
        &["size=64", "size='64x1'", "size.width='64'", "size=0x40"],
        &["image='1d'; size='max'", "image='CL_MEM_OBJECT_IMAGE1D'; size.width='MAX'"],
        &[
            "addressing='clamp_to_edge'",
            "addressing='CL_ADDRESS_CLAMP_TO_EDGE'",
            "addressing='Clamp-To-Edge'",
            "",
        ],
        &["filter='linear'", "filter=' CL_FILTER_LINEAR'", "filter='CLK_FILTER_LINEAR'"],
        &["order='sbgra'; type='unorm_int8'", "order='CL_sBGRA'; type='CL_UNORM_INT8'"],
        &["mem_flags='read_only|use_host_ptr'", "mem-flags='CL_MEM_USE_HOST_PTR | read-only'"],
        &["mips=2; lod=1", "mips='2'; lod=1.0"],
        &["jitter=false", "jitter='FALSE'"],
        &["local_size=16", "local_size='16x1x1'"],
        &[
            "expect_error='mem_copy_overlap'",
            "expect_error=['CL_MEM_COPY_OVERLAP']",
            "expect_error=-8",
        ],
    ] {
        for spelling in spellings {
            assert_eq!(cases(spelling), cases(spellings[0]), "{spelling}");
        }
    }
}

#[test]
fn free_text_that_reduces_to_the_same_characters_keeps_different_ids() {
    let ids = ids("build_options=['-DX=1.5', '-Dx=1.5', '-DX=1 5', '-dx_1_5']");
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), 4);
}

#[test]
fn each_list_in_vars_is_a_sweep_that_shows_in_the_id() {
    let found = |keys| {
        let shown = |case: &Case| format!("{} {}", &case.id[4..], serde_json::json!(case.vars));
        Vec::from_iter(cases(keys).iter().map(shown))
    };
    assert_eq!(found("vars={n=3}"), [r#"read.2d.rgba.float {"n":3}"#]);
    assert_eq!(
        found("op=['read', 'fill']; vars={z=['on'], t.n=[1, -0.5, 1], k=true}"),
        [
            r#"read.2d.rgba.float.vars_t-n=1.vars_z=on {"k":true,"t":{"n":1},"z":"on"}"#,
            r#"read.2d.rgba.float.vars_t-n=-0p5.vars_z=on {"k":true,"t":{"n":-0.5},"z":"on"}"#,
            "fill.2d.rgba.float {}",
        ]
    );
    let lists = cases("vars={a=[[1, 2], [3]], b=[1, 2, 3]}");
    assert_eq!(HashSet::<_>::from_iter(lists.iter().map(|case| &case.id)).len(), 6);
    assert_eq!(serde_json::json!(lists[5].vars), serde_json::json!({ "a": [3], "b": 3 }));
}

#[test]
fn an_axis_that_does_not_apply_leaves_and_the_duplicates_merge() {
    let [case] =
        &cases("sampler='none'; filter='all'; addressing='all'; lod='all'; level='all'")[..]
    else {
        panic!("more than one case");
    };
    assert_eq!((case.sampler, case.addressing), (SamplerSource::None, Addressing::None));
    assert_eq!((case.coords, case.jitter), (Coords::Int, false));
    assert_eq!(ids("size=[7, '7x1', {width=7}]; order=['rgba', 'CL_RGBA']").len(), 1);
    assert_eq!(
        ids("op='convert'; to=[{}, {order='rgba'}, {type=['float', 'half_float']}]").len(),
        2
    );
    assert_eq!(ids("op='copy'; to=['buffer', 'all']").len(), 2);
}

#[test]
fn pinned_keys_stay_only_with_the_operations_that_they_apply_to() {
    let cases = cases("op=['read', 'fill']; at=[0, 0]; colors=[1, 2, 3, 4]");
    let counts = cases.iter().map(|case| (case.pinned.at.len(), case.pinned.colors.len()));
    assert_eq!(Vec::from_iter(counts), [(1, 0), (0, 1)]);
}

#[test]
fn all_is_every_legal_format_even_where_an_error_is_expected() {
    let formats = cases("op='create'; order='all'; type='all'; expect_error='invalid_value'");
    let formats = Vec::from_iter(formats.iter().map(|case| case.format.like));
    assert_eq!(formats, Vec::from_iter(Format::all()));
}

#[test]
fn exclude_leaves_out_only_whole_combinations() {
    let keys = "type=['float', 'half_float']; filter='all'; exclude=[{filter='linear', type='half_float'}]";
    let expected =
        ["read.2d.rgba.float", "read.2d.rgba.float.filter=linear", "read.2d.rgba.half_float"];
    assert_eq!(ids(keys), expected);
}

#[test]
fn ids_are_distinct_and_each_case_is_found_again_by_its_axes() {
    for keys in SWEEPS {
        let all = planned(keys, &[]);
        assert_eq!(HashSet::<_>::from_iter(all.iter().map(|one| &one.case.id)).len(), all.len());
        for one in all.iter().step_by(3) {
            let id = &one.case.id;
            assert!(id.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-' | '=' | '.')));
            let axes =
                Vec::from_iter(one.axes().iter().map(|(axis, word)| format!("{axis}={word}")));
            let found = load(&plan(keys), &[], &axes).unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(Vec::from_iter(found.ids()), [id.as_str()]);
        }
    }
}

#[test]
fn a_case_written_as_a_plan_loads_as_itself() {
    for case in SWEEPS.iter().flat_map(|keys| cases(keys)) {
        let text = to_plan(&case, "t");
        let again = load(&text, &[], &[]).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(Vec::from_iter(again.iter().map(|planned| planned.case)), [case], "{text}");
    }
}

#[test]
fn a_float_is_written_with_no_more_digits_than_it_needs() {
    let keys = "order='rg'; size=1; mips=1; lod=0.1; lod_clamp.min=1e-7; texels=[1e-40, -3e38]";
    let text = to_plan(&cases(keys)[0], "t");
    let lines = [
        "lod = 0.1",
        "lod_clamp = { max = 3.4028235e38, min = 1e-7 }",
        "texels = [[1e-40, -3e38]]",
    ];
    assert!(lines.iter().all(|line| text.lines().any(|own| own == *line)), "{text}");
}

#[test]
fn an_extension_is_required_or_enabled_or_both() {
    for (keys, required, enabled) in [
        ("", "", ""),
        ("op='write'; image='3d'", "", "3d_image_writes"),
        ("order='depth'", "", "depth_images"),
        ("op='write'; order='srgba'; type='unorm_int8'", "srgb_image_writes", ""),
        (
            "op='convert'; mips=2",
            "mipmap_image mipmap_image_writes",
            "mipmap_image mipmap_image_writes",
        ),
        ("type='half_float'; builtin='half'; requires=['cl_khr_fp16', '__a']", "fp16 __a", "fp16"),
    ] {
        let case = &cases(keys)[0];
        let found =
            [Vec::from_iter(case.required_extensions()), case.enabled_extensions().collect()];
        assert_eq!(found.map(|names| names.join(" ").replace("cl_khr_", "")), [required, enabled]);
    }
}

#[test]
fn an_alias_is_in_all_and_survives_being_written_as_a_plan() {
    let alias = "[alias]\nACME_BGRA = { enum = 0x4F10, like = 'BGRA' }\n";
    let all = load(&format!("{alias}{}", plan("op='copy'; order='all'")), &[], &[]).unwrap();
    let case = all.iter().last().unwrap().case;
    assert_eq!(case.id, "p.t.copy.2d.acme_bgra.float");
    assert_eq!((case.format.codes.0, case.format.like.order.name()), (0x4F10, "bgra"));
    assert!(matches!(case.to, Some(Destination::Image { format, .. }) if format == case.format));

    let again = load(&to_plan(&case, "t"), &[], &[]).unwrap().iter().next().unwrap().case;
    assert_eq!(Case { id: case.id.clone(), ..again }, case);
}

#[test]
fn a_listed_format_that_cannot_be_judged_is_a_skip_with_its_value() {
    let listed = [[0x10B5, 0x10D2], [0x10C1, 0x10DE], [0x4F10, 0x10D2]];
    let device = serde_json::json!({
        "platform": "", "name": "", "driver": "", "platform_index": 0, "device_index": 0,
        "device_type": "gpu", "is_default": true, "profile": "FULL_PROFILE", "version": [3, 0],
        "language": [3, 0], "extensions": [], "image_support": true, "little_endian": true,
        "limits": [[1, 1], [1, 1, 1], 1, 1, 0, 0, 0, 1, 1, 1, 1, 1024, 1, [1, 1, 1], 1, 1],
        "formats": { "2d": { "read_only": listed } }, "element_sizes": [],
    });
    let suite = load("test.t.op = 'copy'", &[], &[]).unwrap().suite;
    let device = serde_json::from_value(device).unwrap();
    let cases = Cases::new(suite, Some(&device), Selection::default()).unwrap();
    let skips = Vec::from_iter(cases.iter().map(|planned| planned.case.skip.unwrap_or_default()));
    let illegal = "the device lists srgba float, which is not a legal format";
    assert_eq!(
        skips,
        ["", illegal, "order 0x4F10 with type 0x10D2 has no name; [alias] gives one"]
    );
}

#[test]
fn shards_are_disjoint_whole_and_balanced() {
    for (total, count) in [(0, 3), (2, 5), (100, 1), (101, 7), (1000, 2)] {
        let shards = Vec::from_iter((1..=count).map(|index| Shard { index, count }));
        for position in 0..total {
            assert_eq!(shards.iter().filter(|shard| shard.has(position)).count(), 1);
        }
        for shard in shards {
            let share = (0..total).filter(|&position| shard.has(position)).count() as u64;
            assert_eq!(share, shard.share(total));
            assert!(share.abs_diff(total / u64::from(count)) <= 1);
        }
    }
}

#[test]
fn a_shard_does_not_get_the_same_value_of_a_sweep_every_time() {
    let first = Shard { index: 1, count: 2 };
    let even = (0..1000).step_by(2).filter(|&position| first.has(position)).count();
    assert!((200..300).contains(&even), "{even}");
}
