use std::ffi::CString;

use super::*;

fn rendered(format: &str, arguments: &[(Kind, &[u64])]) -> (String, bool) {
    let header = |kind, lanes: &[u64]| Header { kind, lanes: lanes.len() as u8 }.to_word();
    let words: Vec<u64> =
        arguments.iter().flat_map(|&(kind, lanes)| [&[header(kind, lanes)], lanes].concat()).collect();
    let (text, is_valid) = render(format.as_bytes(), Arguments(&words), |_| b"string".to_vec());
    (String::from_utf8(text).unwrap(), is_valid)
}

#[test]
#[cfg(all(unix, target_env = "gnu"))]
fn numbers_match_the_c_library() {
    let fields = ["", "1", "14", ".0", ".1", "9.3", ".20"];
    let flags = ["", "-", "+", " ", "#", "0", "+0", "#0", "- +"];
    let floats = [0.0, -0.0, 1.0, 0.5, 2.5, -1e-5, 0.0001, 123456.75, 1e100, 5e-324, 1.96875, -f64::INFINITY, f64::NAN];
    let mut buffer = [0u8; 256];
    for start in flags.iter().flat_map(|flags| fields.map(|fields| format!("%{flags}{fields}"))) {
        for (end, value) in "f F e E g G a A".split(' ').flat_map(|end| floats.map(|value| (end, value))) {
            let format = CString::new(format!("{start}{end}")).unwrap();
            // SAFETY: the format takes one double, and the size is the buffer's.
            let length = unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr(), value) };
            let (text, _) = rendered(format.to_str().unwrap(), &[(Kind::Float, &[value.to_bits()])]);
            assert_eq!(text, String::from_utf8_lossy(&buffer[..length as usize]), "{format:?} of {value}");
        }
        let integers = [0, 1, -1, 200, 70000, i64::MIN];
        for (end, value) in "d i o u x X hhd hu ld lx".split(' ').flat_map(|end| integers.map(|value| (end, value))) {
            let format = CString::new(format!("{start}{end}")).unwrap();
            // SAFETY: the format takes one integer, which fills a register whatever its size.
            let length = unsafe { libc::snprintf(buffer.as_mut_ptr().cast(), buffer.len(), format.as_ptr(), value) };
            let (text, _) = rendered(format.to_str().unwrap(), &[(Kind::Integer, &[value as u64])]);
            assert_eq!(text, String::from_utf8_lossy(&buffer[..length as usize]), "{format:?} of {value}");
        }
    }
}

#[test]
fn vectors_strings_and_stars() {
    let arguments: [(Kind, &[u64]); 5] = [
        (Kind::Integer, &[1, u64::MAX, 3]),
        (Kind::Integer, &[-5i64 as u64]),
        (Kind::Pointer, &[8]),
        (Kind::Pointer, &[0]),
        (Kind::Integer, &[b'c'.into()]),
    ];
    assert_eq!(rendered("%#v3hhx|%*.3s|%s|%2c|%%", &arguments), ("0x1,0xff,0x3|str  |(null)| c|%".to_owned(), true));
}

#[test]
fn an_unsuitable_conversion_stays_in_the_text() {
    for format in ["%s", "%f", "%v2d", "%n", "%999999999999d", "%5"] {
        assert_eq!(rendered(format, &[(Kind::Integer, &[1])]), (format.to_owned(), false));
    }
    assert_eq!(rendered("%d %d", &[(Kind::Integer, &[1])]), ("1 %d".to_owned(), false));
}
