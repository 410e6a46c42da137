"""GCS, Azure and the Hugging Face Hub, each as its documentation describes it."""

import gzip

import pytest
from support.records import framed, run_python
from support.remote import payloads, read
from support.services import Azure, Gcs, Hub, Stored

import feedline as fl
from feedline._storage.remote.parts import SMALLEST_PART
from feedline.io import gfile

pytestmark = pytest.mark.usefixtures("loopback_only", "impatient")

RECORDS = payloads(1200)
LARGE = bytes(range(251)) * (2 * SMALLEST_PART // 251 + 1000)  # three parts


class GcsEmulator(Gcs):
    tells_generations = False


class Mirror(Hub):
    is_mirror = True


def each_of(*kinds):
    return pytest.mark.parametrize("service", kinds, indirect=True)


@pytest.fixture
def service(request):
    with request.param() as running:
        yield running


@pytest.fixture
def on(service):
    return {"storage_options": service.options}


@each_of(Gcs, GcsEmulator, Azure, Hub, Mirror)
def test_a_new_dataset_sees_the_files_as_they_are(service, on, small_ranges):
    service.objects["d/t-0"] = Stored(framed(RECORDS[:200]))
    assert read(f"{service.root}/d/t-*", **on) == RECORDS[:200]
    assert not gfile.exists(f"{service.root}/d/t-2", **on)
    contents = {"d/t-0": RECORDS[:3], "d/t-1": [], "d/t-2": RECORDS[3:5], "d/e/f": []}
    service.objects.update({name: Stored(framed(each)) for name, each in contents.items()})
    assert gfile.stat(f"{service.root}/d/t-2", **on).length == len(framed(RECORDS[3:5]))
    assert read(f"{service.root}/d", **on) == RECORDS[:5]
    assert list(gfile.walk(f"{service.root}/d", **on))[1] == (f"{service.root}/d/e", [], ["f"])
    del service.objects["d/t-0"]
    assert read(f"{service.root}/*/t-*", **on) == RECORDS[3:5]
    with pytest.raises(fl.errors.NotFoundError):
        read(f"{service.root}/d/t-0", **on)


@each_of(Gcs, GcsEmulator, Azure, Hub, Mirror)
def test_a_file_that_is_replaced_during_a_read_raises(service, on, small_ranges):
    old = RECORDS * 5
    service.objects["t"] = Stored(framed(old))
    records = fl.data.TFRecordDataset(f"{service.root}/t", **on).ignore_errors().as_numpy_iterator()
    seen = [next(records)]
    service.objects["t"] = Stored(framed(record[::-1] for record in old))
    with pytest.raises(fl.errors.FailedPreconditionError, match="changed while"):
        seen.extend(records)
    assert seen == old[: len(seen)]


@each_of(Gcs, GcsEmulator, Azure)
def test_content_encoding_gzip(service, on, small_ranges):
    service.objects["t"] = Stored(gzip.compress(framed(RECORDS[:300]), 1), "gzip")
    service.objects["text"] = Stored(gzip.compress(b"one\ntwo\n"), "gzip")
    assert read(f"{service.root}/t", **on) == RECORDS[:300]
    assert gfile.GFile(f"{service.root}/text", **on).read() == "one\ntwo\n"


@each_of(Gcs, GcsEmulator)
def test_the_generation_stands_for_the_content(service, on):
    stored = service.objects["t"] = Stored(framed(RECORDS[:9]))
    dataset = fl.data.TFRecordDataset(f"{service.root}/t", indexed=True, **on)
    stored.etag += 1
    assert dataset[5].numpy() == RECORDS[5]
    stored.generation += 1
    with pytest.raises(fl.errors.FailedPreconditionError, match="changed"):
        dataset[6]


@each_of(Gcs)
def test_gcs_is_told_who_pays(service):
    on = {"storage_options": service.options | {"requester_pays": "payer"}}
    fl.io.write_file(f"{service.root}/t", LARGE, **on)
    assert fl.io.read_file(f"{service.root}/t", **on).numpy() == LARGE
    assert {request.query.get("userProject") for request in service.requests} == {"payer"}


@each_of(Gcs, Azure, Hub)
@pytest.mark.parametrize(
    ("status", "kind", "tries"),
    [
        (401, fl.errors.UnauthenticatedError, 1),
        (403, fl.errors.PermissionDeniedError, 1),
        (503, fl.errors.UnavailableError, 3),
    ],
)
def test_only_passing_failures_are_tried_again(service, on, status, kind, tries, monkeypatch):
    service.objects["t-0-of-1"] = Stored(framed(RECORDS[:1]))
    refused = []

    def refuse(request, carry_out):
        if "/api/" in request.path:
            return carry_out()
        refused.append(request)
        return status, {}, b""

    service.interfere = refuse
    with pytest.raises(kind):
        gfile.GFile(f"{service.root}/t-0-of-1", **on).read()
    assert len(refused) == tries


@each_of(Hub)
@pytest.mark.parametrize("guarded", ["/resolve/", "/"])
@pytest.mark.parametrize(
    ("status", "kind"),
    [(401, fl.errors.UnauthenticatedError), (403, fl.errors.PermissionDeniedError)],
)
def test_a_gated_repository_is_refused_until_access_is_given(service, on, guarded, status, kind):
    service.objects["t"] = Stored(framed(RECORDS[:1]))
    gate, usual = (status, {"X-Error-Code": "GatedRepo"}, b""), service.interfere
    service.interfere = lambda request, carry_out: gate if guarded in request.path else carry_out()
    with pytest.raises(kind, match="gated"):
        read(f"{service.root}/t", **on)
    service.interfere = usual
    assert read(f"{service.root}/t", **on) == RECORDS[:1]


@each_of(Hub)
def test_a_repository_that_was_missing_is_found_later(service, on):
    service.objects["t"] = Stored(b"")
    usual, missing = service.interfere, (404, {"X-Error-Code": "RepoNotFound"}, b"")
    service.interfere = lambda request, carry_out: missing
    assert not gfile.exists(f"{service.root}/t", **on)
    service.interfere = usual
    assert gfile.exists(f"{service.root}/t", **on)


@each_of(Hub)
def test_many_files_cost_the_hub_few_listings(service, on):
    service.objects.update({f"t{number}": Stored(framed([b"a"])) for number in range(40)})
    gfile.exists(service.root, **on)
    assert read([f"{service.root}/{name}" for name in service.objects], **on) == [b"a"] * 40
    assert sum("/tree/" in request.path for request in service.requests) <= 4


@each_of(Gcs, Azure)
def test_shards_are_replaced(service, on):
    fl.io.write(f"{service.root}/d/t", RECORDS[:3], shards=3, **on)
    paths = fl.io.write(f"{service.root}/d/t", RECORDS[:9], shards=2, **on)
    assert [f"{service.root}/{name}" for name in sorted(service.objects)] == paths
    assert read(paths, **on) == RECORDS[:9]


@each_of(Gcs, Azure)
@pytest.mark.parametrize("is_carried_out", [False, True])
def test_each_request_of_an_upload_may_fail_once(service, on, is_carried_out):
    failed = set()

    def fail_once(request, carry_out):
        key = request.path, str(request.query), request.headers["Content-Range"]
        if key in failed:
            return carry_out()
        failed.add(key)
        if is_carried_out:
            carry_out()
        return 503, {}, b""

    service.interfere = fail_once
    fl.io.write_file(f"{service.root}/a b/é", LARGE, **on)
    assert service.objects["a b/é"].data == LARGE and len(failed) == 4


@each_of(Gcs)
def test_gcs_may_keep_only_the_start_of_a_part(service, on):
    service.most_kept = 5 << 20
    fl.io.write_file(f"{service.root}/t", LARGE[: SMALLEST_PART + (6 << 20)], **on)
    assert service.objects["t"].data == LARGE[: SMALLEST_PART + (6 << 20)]


@each_of(Gcs, Azure)
def test_a_failed_upload_leaves_the_old_object(service, on):
    old = service.objects["t"] = Stored(b"old")
    service.interfere = lambda request, carry_out: (
        (403, {}, b"") if request.body[-99:] == LARGE[-99:] else carry_out()
    )
    with pytest.raises(fl.errors.PermissionDeniedError):
        fl.io.write_file(f"{service.root}/t", LARGE, **on)
    assert service.objects == {"t": old}
    assert not service.uploads or isinstance(service, Azure)


@each_of(Gcs, Azure)
def test_exit_is_clean_and_finishes_an_upload(service):
    source = f"""
        import os
        import fsspec.asyn
        import feedline as fl
        os.dup2(1, 2)
        fsspec.asyn.get_loop()  # as in a program that uses fsspec itself
        file = fl.io.gfile.GFile("{service.root}/t", "w", storage_options={service.options})
        file.write(bytes({SMALLEST_PART + 1}))
    """
    assert run_python(source) == ""
    assert service.objects["t"].data == bytes(SMALLEST_PART + 1)
