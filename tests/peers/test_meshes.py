"""Clouds and meshes as trimesh writes and reads them."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from rbfnet import surface

BALL = trimesh.creation.icosphere(2)


@pytest.mark.parametrize("middle", [(0, 0, 0), (512_000.25, 5_630_000.5, 300)])
def test_each_format_holds_the_mesh_that_python_gives(rbfnet, middle):
    points = BALL.vertices + middle
    np.savetxt(rbfnet.directory / "ball.xyz", np.c_[points, BALL.vertices])
    rbfnet.run("fit", "ball.xyz", "--normals", "4:6", "-o", "ball.json")
    vertices, faces = surface(points, BALL.vertices, cell=0.15)
    for name in ("ball.ply", "ball.obj", "ball.stl"):
        rbfnet.run("surface", "ball.json", "--cell", 0.15, "-o", name)
        mesh = trimesh.load_mesh(rbfnet.directory / name)
        assert mesh.triangles == pytest.approx(vertices[faces], abs=1e-6, rel=0), name
        assert mesh.is_watertight and mesh.is_winding_consistent, name
    centered = trimesh.Trimesh(vertices - middle, faces)
    assert centered.volume == pytest.approx(4 * np.pi / 3, rel=0.02)


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_a_ply_file_with_colors_and_faces_is_a_cloud(rbfnet, encoding):
    colored = trimesh.Trimesh(BALL.vertices, BALL.faces, vertex_colors=[200, 10, 10])
    data = colored.export(file_type="ply", encoding=encoding, vertex_normal=True)
    (rbfnet.directory / "ball.ply").write_bytes(data)
    rbfnet.run("fit", "ball.ply", "--normals", "nx,ny,nz", "-o", "model.json")
    distances = rbfnet.run("predict", "model.json", "ball.ply").split()[1:]
    assert np.array(distances, float) == pytest.approx(np.zeros(len(BALL.vertices)), abs=0.005)

    (rbfnet.directory / "cut.ply").write_bytes(data[:1000])
    with pytest.raises(subprocess.CalledProcessError) as failure:
        rbfnet.run("fit", "cut.ply", "--normals", "nx,ny,nz")
    assert "a vertex is cut short" in failure.value.stderr


def test_the_hand_is_one_body_with_its_fingers_apart():
    path = Path(os.environ["RBFNET_REFERENCE_DATA"], "scattered/hand_scan.csv")
    points, normals = np.hsplit(np.loadtxt(path, delimiter=",", skiprows=1), 2)
    mesh = trimesh.Trimesh(*surface(points, normals), process=False)
    assert mesh.is_watertight and mesh.body_count == 1 and mesh.euler_number == 2
    assert KDTree(mesh.vertices).query(points)[0].max() < 0.01
    # Beyond this plane lie the four fingers and the tip of the thumb.
    beyond = mesh.edges[(mesh.vertices[mesh.edges, 0] < -0.15).all(axis=1)]
    assert len(trimesh.graph.connected_components(beyond)) == 5
