from bot.llvm.banners import read_banner

SHA = "0a1b2c3d4e5f" * 3 + "0a1b"


def test_versions_are_ordered_as_llvm_numbers_them():
    versions = ["9.0.1", "14.0.0git", "14.0.0", "19.0.0git", "19.1.0-rc2", "19.1.0", "19.1.10", "20.0.0git"]
    ranks = [read_banner(f"clang version {version}").rank for version in versions]
    assert ranks == sorted(set(ranks))


def test_a_release_has_a_tag_and_a_snapshot_a_commit():
    found = [
        read_banner(banner)
        for banner in (
            "Debian clang version 19.1.7 (3+b1)",
            f"clang version 20.0.0git (https://github.com/llvm/llvm-project {SHA})",
            f"Ubuntu clang version 20.0.0 (++20241201031320+{SHA[:12]}-1~exp1~20241201151500.2087)",
        )
    ]
    assert [(one.tag, one.commit) for one in found] == [
        ("llvmorg-19.1.7", None),
        (None, SHA),
        (None, SHA[:12]),
    ]
    assert read_banner("") is None
