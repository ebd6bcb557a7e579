use std::io::Read;
use std::process::Stdio;

use crate::Folder;

#[test]
fn prints_ddl() {
    let folder = Folder::with(
        "
        f['g/x'] = np.array([[0.5, -1e-7], [1e6, np.nan]], '>f4')
        f['g/x'].attrs['row'] = np.array([(7, b'ab')], [('n', 'u1'), ('s', 'S3')])
        f['same'], f['soft'] = f['g/x'], h5py.SoftLink('/g')",
    );
    let expected = r#"HDF5 "a.h5" {
GROUP "/" {
   GROUP "g" {
      DATASET "x" {
         DATATYPE  H5T_IEEE_F32BE
         DATASPACE  SIMPLE { ( 2, 2 ) / ( 2, 2 ) }
         DATA {
         (0,0): 0.5, -1e-07,
         (1,0): 1e+06, nan
         }
         ATTRIBUTE "row" {
            DATATYPE  H5T_COMPOUND {
               H5T_STD_U8LE "n";
               H5T_STRING {
                  STRSIZE 3;
                  STRPAD H5T_STR_NULLPAD;
                  CSET H5T_CSET_ASCII;
                  CTYPE H5T_C_S1;
               } "s";
            }
            DATASPACE  SIMPLE { ( 1 ) / ( 1 ) }
            DATA {
            (0): {
                  7,
                  "ab\000"
               }
            }
         }
      }
   }
   DATASET "same" {
      HARDLINK "/g/x"
   }
   SOFTLINK "soft" {
      LINKTARGET "/g"
   }
}
}
"#;
    assert_eq!(folder.text("dump a.h5"), expected);
}

#[test]
fn long_arrays_come_whole_and_in_order() {
    let folder = Folder::with(
        "
        x = np.arange(6 * 251 * 199).reshape(6, 251, 199)
        f.create_dataset('x', data=x, chunks=(2, 100, 64), compression='gzip')
        f['words'] = np.array([str(n) for n in range(40_000)], h5py.string_dtype())",
    );
    let numbers = |line: &str| -> Vec<u64> {
        let text = folder.text(line);
        text.split([',', ' ', '\n', '"']).filter(|word| !word.is_empty()).map(|word| word.parse().unwrap()).collect()
    };
    assert!(numbers("dump -y -O -d x a.h5").into_iter().eq(0..6 * 251 * 199));
    assert!(numbers("dump -y -O -d words a.h5").into_iter().eq(0..40_000));
    let is_chosen = |n: &u64| (n / 199 / 251) % 2 == 1 && n / 199 % 251 < 250 && n / 199 % 251 % 5 < 4 && n % 199 >= 9;
    let chosen = (0..6 * 251 * 199).filter(is_chosen);
    assert!(numbers("dump -y -O -d x[1,0,9;2,5,1;3,50,1;1,4,190] a.h5").into_iter().eq(chosen));

    for line in folder.text("dump -O -d x a.h5").lines().skip(1) {
        let numbers: Vec<u64> = line.split([' ', '(', ')', ',', ':']).filter_map(|word| word.parse().ok()).collect();
        assert_eq!((numbers[0] * 251 + numbers[1]) * 199 + numbers[2], numbers[3], "{line}");
    }

    folder.text("dump -d x -b BE -o x.bin a.h5");
    let bytes = std::fs::read(folder.0.path().join("x.bin")).unwrap();
    assert!(bytes.into_iter().eq((0..6 * 251 * 199_u64).flat_map(u64::to_be_bytes)));

    let mut child = folder.command("dump a.h5").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "a closed pipe ends it quietly");
}

#[test]
fn references_show_addresses_and_may_go_round() {
    let folder = Folder::with(
        "
        own = f.create_dataset('own', (1,), h5py.ref_dtype)
        own[0] = own.ref
        f['inside'] = np.array([(own.ref,)], [('to', h5py.ref_dtype)])
        f.attrs['address'] = h5py.h5o.get_info(own.id).addr",
    );
    let text = folder.text("dump a.h5");
    let address = text.split("(0): ").nth(1).unwrap().lines().next().unwrap();
    assert!(text.contains(&format!(" DATASET {address} \"/own\"\n")), "{text}");
    assert_eq!(text.matches("DATASET \"a.h5/own\"").count(), 2);
}

#[test]
fn groups_nest_to_any_depth() {
    let folder = Folder::with("g = f\nfor _ in range(3000): g = g.create_group('g')");
    assert_eq!(folder.text("dump a.h5").matches("GROUP").count(), 3001);
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with("f['x'] = np.arange(4)");
    let cases = [
        ("dump -d y a.h5", "\"y\" does not exist"),
        ("dump -d x -s 3 -c 2 a.h5", "axis 0"),
        ("dump -s 1 a.h5", "--start must follow --dataset"),
        ("dump -m %s a.h5", "one conversion for a float"),
        ("dump -x a.h5", "XML is not supported"),
        ("dump --vol-name=daos a.h5", "VOL connectors"),
        ("dump -o ./a.h5 a.h5", "is being read"),
        ("dump -o /dev/full a.h5", "No space left"),
        ("dump b.h5", "No such file"),
    ];
    for (line, words) in cases {
        let complaint = folder.complaint(line, 1);
        assert!(complaint.contains(words), "{line}: {complaint}");
    }
    assert!(folder.text("dump a.h5").contains("(0): 0, 1, 2, 3\n"));
}
