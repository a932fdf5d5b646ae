use super::{load, plan};
use crate::expand::drops::RULES;

/// For each rule in turn: keys, then what breaks the rule beside them, then what just keeps it.
#[rustfmt::skip]
const EXAMPLES: &[[&str; 3]] = &[
    ["type='unorm_short_565'", "order='rgba'", "order='rgb'"],
    ["order='depth'", "image='3d'", "image='2d_array'"],
    ["op='copy'; order='depth'", "to.image='1d'", "to.image='2d_array'"],
    ["", "mem_flags='use_host_ptr|alloc_host_ptr'", "mem_flags='copy_host_ptr|alloc_host_ptr'"],
    ["op='map'", "mem_flags='host_no_access'", "mem_flags='host_read_only'"],
    ["access='write_only'", "op='read'", "op='query'"],
    ["access='read_write'; sampler='none'", "mem_flags='read_only'", "mem_flags='read_write'"],
    ["op='convert'", "mem_flags='read_only'", "mem_flags='read_write'"],
    ["", "pitch='short'", "pitch='exact'"],
    ["mem_flags='copy_host_ptr'", "pitch='short'", "pitch='exact'"],
    ["op='create'; image='2d'", "pitch='unaligned'", "pitch='exact'"],
    ["op='create'; image='2d_buffer'", "pitch='unaligned'", "pitch='exact'"],
    ["creation='legacy'", "image='2d_array'", "image='3d'"],
    ["upload_from='file'", "mem_flags='use_host_ptr'", "mem_flags='copy_host_ptr'"],
    ["mix='formats'", "images=1", "images=2"],
    ["mix='formats'", "mips='full'", "mips='none'"],
    ["relaunch='sampler'", "sampler='program'", "sampler='argument'"],
    ["", "argument='null_image'", "argument='right'"],
    ["op='fill'", "recording='finalized'", "recording='none'"],
    ["op='query'; subject='parameters'", "program='binary'", "program='source'"],
    ["op='copy'", "to.order='r'", "to.order='rgba'"],
    ["to='buffer'", "op='convert'", "op='copy'"],
    ["op='convert'", "to.image='3d'", "to.image='1d_array'"],
    ["op='convert'; type='unorm_int8'", "to.type='signed_int16'", "to.type='signed_int8'"],
    ["builtin='half'", "type='float'", "type='unorm_int8'"],
    ["op='fill'; mips='full'", "image='2d_buffer'", "image='2d'"],
    ["mips='full'", "mem_flags='copy_host_ptr'", "mem_flags='alloc_host_ptr'"],
    ["op='write'; mips='full'", "access='read_write'", "access='write_only'"],
    ["mips='full'", "coords='float'", "coords='normalized'"],
    ["mips='full'; mip_filter='linear'", "type='signed_int8'", "type='snorm_int8'"],
    ["mips='full'; lod_clamp='random'", "sampler='kernel'", "sampler='argument'"],
    ["sampler='program'", "image='1d_buffer'", "image='1d'"],
    ["filter='linear'", "type='unsigned_int8'", "type='unorm_int8'"],
    ["sampler='none'", "coords='float'", "coords='int'"],
    ["addressing='mirrored_repeat'", "coords='float'", "coords='normalized'"],
    ["filter='linear'", "coords='int'", "coords='float'"],
    ["filter='linear'; addressing='none'; image='1d_array'", "size='1x2'", "size='2x1'"],
    ["size={layers=2}", "image='2d'", "image='2d_array'"],
    ["op='sequence'; steps=[{do='fill'}]", "size='max'", "size=4"],
    ["op='create'; size='edges'", "expect_error='invalid_value'", "repeat=1"],
    ["", "size='max+1'", "size='max-1'"],
    ["size='7x4'", "mips=4", "mips=3"],
    ["op='write'; mips=2", "level=2", "level=1"],
    ["op='fill'; mips='full'; size=4", "level=3", "level=2"],
    ["op='fill'; region.size=[1, 1]", "image='3d'", "image='1d_array'"],
    ["op='map'; size='8x8'; mips=2; region={origin=[3, 0], size=[2, 1]}", "level=1", "level=0"],
    ["op='copy'; to.size='4x4'", "to.image='1d'", "to.image='3d'"],
    ["op='copy'", "to.size=0", "to.size=1"],
    ["op='copy'; mips=3", "to.size=3", "to.size=4"],
    ["op='copy'", "to.origin=[1]", "to.origin=[1, 0]"],
    ["op='copy'; size='4x4'; region.size=[2, 2]", "to.origin=[3, 0]", "to.origin=[2, 2]"],
    ["order='r'; type='unsigned_int_raw10_ext'", "size=6", "size=8"],
    ["at=[[0, 0], [1, 1]]", "expect=[0, 0, 0, 1]", "expect=[[0, 0, 0, 1], [0, 0, 0, 1]]"],
    ["at=[0, 0]", "expect=[0, 0, 1]", "expect=[0, 0, 0, 1]"],
    ["op='fill'; colors=[[0, 0, 0, 1], [1, 1, 1, 1]]", "expect=[0, 0, 0, 1]", "expect=[[0, 0, 0, 1], [1, 1, 1, 1]]"],
    ["op='write'; size=3; at=[[0, 0], [1, 0], [2, 0]]", "colors=[[1], [2]]", "colors=[[1]]"],
    ["op='write'; size=2", "at=[[1, 0], [1, 0]]", "at=[[1, 0], [0, 0]]"],
    ["at=[[0.5, 0.5]]", "image='1d'", "image='1d_array'"],
    ["order='r'; type='snorm_int8'; size=1", "texels=[128]", "texels=[-128]"],
    ["op='fill'; type='unsigned_int8'", "colors=[-1, 0, 0, 0]", "colors=[256, 0, 0, 0]"],
    ["type='signed_int8'; at=[0, 0]", "expect=[0.5, 0, 0, 0]", "expect=[-1, 0, 0, 0]"],
    ["op='fill'; type='unorm_int8'; colors=[1, 1, 1, 1]", "expect=[256, 255, 255, 255]", "expect=[255, 255, 255, 255]"],
    ["coords='int'", "at=[0.5, 0]", "at=[-1.0, 0]"],
    ["order='r'; size=1; texels=[nan]", "filter='linear'", "filter='nearest'"],
    ["order='r'; size=2; texels=[1, 2, 3]", "mips='random'", "mips='full'"],
    ["order='rg'; size='1x2'", "texels=[1, 2, 3]", "texels=[[1, 2], [3, 4]]"],
    ["op='write'; size=2", "colors=[[1], [2], [3]]", "colors=[[1], [2]]"],
    ["coords='normalized'; at=[1e6, 0]", "size=4096", "size=4"],
    ["addressing='none'; filter='linear'; size='2x2'", "at=[1.5, 1]", "at=[0.5, 1.49]"],
];

fn refusal(keys: &str) -> Option<String> {
    load(&plan(keys), &[], &[]).err().map(|problems| problems.to_string())
}

#[test]
fn each_rule_drops_what_breaks_it_and_keeps_what_is_just_legal() {
    assert_eq!(RULES.len(), EXAMPLES.len());
    for (rule, [shared, breaking, keeping]) in RULES.iter().zip(EXAMPLES) {
        let message = refusal(&format!("{shared}; {breaking}")).unwrap_or_default();
        assert!(message.contains(&format!("no cases: {}", rule.text)), "{breaking}\n{message}");
        assert_eq!(refusal(&format!("{shared}; {keeping}")), None, "{}", rule.text);
    }
}

#[test]
fn expect_error_lets_through_only_what_a_driver_must_refuse() {
    for (rule, [shared, breaking, _]) in RULES.iter().zip(EXAMPLES) {
        let expecting =
            if breaking.contains("expect_error") { "" } else { "; expect_error='invalid_value'" };
        let message = refusal(&format!("{shared}; {breaking}{expecting}"));
        assert_eq!(message.is_none(), rule.refused_by_driver, "{}\n{message:?}", rule.text);
    }
}

#[test]
fn a_coordinate_without_addressing_stays_inside() {
    for (keys, inside) in [
        ("op='write'; size='2x2'; at=[1, 1]", true),
        ("op='write'; size='2x2'; at=[2, 1]", false),
        ("op='write'; at=[0, 0]", false),
        ("op='write'; size='4x4'; mips=2; at=[2, 0]", false),
        ("op='write'; size='4x4'; mips=2; level=0; at=[2, 0]", true),
        ("sampler='none'; image='1d_array'; size='2x2'; at=[0, 2]", false),
        ("addressing='none'; image='1d_array'; size='2x2'; at=[0, 9]", true),
        ("addressing='none'; size='2x2'; at=[-0.25, 0]", false),
        ("addressing='none'; size='2x2'; coords='normalized'; at=[0.99, 0]", true),
        ("addressing='none'; size='2x2'; coords='normalized'; at=[0.999999999, 0]", false),
    ] {
        assert_eq!(refusal(keys).is_none(), inside, "{keys}");
    }
}

#[test]
fn a_rule_that_drops_a_huge_sweep_is_tried_once() {
    let thousand = format!("{:?}", Vec::from_iter(1..=1000));
    let keys =
        format!("size={thousand}; images={thousand}; local_size={thousand}; filter='linear'");
    let message = refusal(&format!("{keys}; type='signed_int8'")).unwrap();
    assert!(message.contains("integer reads cannot use a linear filter"), "{message}");
}

#[test]
fn every_rule_is_in_the_plan_reference() {
    let reference = include_str!("../../../docs/plans.md");
    for rule in RULES {
        assert!(reference.contains(rule.text), "{}", rule.text);
    }
}
